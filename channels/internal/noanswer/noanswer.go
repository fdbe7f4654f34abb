// Package noanswer describes a call to which a platform gave no answer.
package noanswer

import (
	"context"
	"errors"

	"github.com/ohmo-dev/ohmo/internal/network/httpclient"
)

// CheckRoute ends an error whose cause may lie on the way to the platform.
const CheckRoute = "; check the network, the proxy and api_base_url"

// Clean drops the URL from cause, since it may be signed or hold a token, and masks the rest.
func Clean(cause error, mask func(string) string) error {
	cause = httpclient.Cause(cause)
	if masked := mask(cause.Error()); masked != cause.Error() {
		return errors.New(masked)
	}
	return cause
}

// Describe puts a clean cause into words.
func Describe(platform string, cause error) string {
	switch {
	case errors.Is(cause, context.Canceled):
		return "the call to " + platform + " was cancelled"
	case errors.Is(cause, context.DeadlineExceeded):
		return platform + " did not answer in time" + CheckRoute
	}
	return "cannot reach " + platform + ": " + cause.Error() + CheckRoute
}
