// Package configure checks what someone enters to set ohmo up, and turns it into changes to the
// files. The wizard and the console only ask the questions.
package configure

import (
	"context"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelclient"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// CheckTimeout is how long a service is given to answer a check.
const CheckTimeout = 20 * time.Second

// Host returns the server that an endpoint's key is sent to.
func Host(e settings.Endpoint) string {
	if u, err := url.Parse(e.BaseURL); err == nil && u.Host != "" {
		return u.Host
	}
	if e.Format == settings.AnthropicFormat {
		return "api.anthropic.com"
	}
	return "api.openai.com"
}

// ServiceAt returns the profile for a typed address. It is named after the host, so a stored key never
// meets another one. A saved profile keeps its format, and only a new one calls format.
func ServiceAt(typed string, known []settings.Endpoint, format func() (settings.Format, error)) (e settings.Endpoint, err error) {
	var address jsonfile.URL
	if address.UnmarshalText([]byte(strings.TrimSpace(typed))) != nil {
		return e, lang.Errorf("the address must start with https:// or http://")
	}
	u, _ := url.Parse(string(address)) // It has just been parsed.
	e = settings.Endpoint{Profile: strings.ReplaceAll(strings.ToLower(u.Host), ":", "-"), Timeout: 30 * time.Second}
	if i := slices.IndexFunc(known, func(other settings.Endpoint) bool { return other.Profile == e.Profile }); i >= 0 {
		e = known[i]
	}
	if e.Format == "" {
		e.Format, err = format()
	}
	if u.Path == "" && e.Format != settings.AnthropicFormat {
		u.Path = "/v1"
	}
	e.BaseURL = u.String()
	return e, err
}

// ChatModels sorts the names that a service lists, without those of the models for other work.
func ChatModels(ctx context.Context, e settings.Endpoint) []string {
	ctx, cancel := context.WithTimeout(ctx, CheckTimeout)
	defer cancel()
	other := regexp.MustCompile(`(?i)embed|rerank|moderation|whisper|tts|transcribe|realtime|audio|image|dall-e|sora|veo-|:batch|\p{C}|^$`)
	return slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(modelclient.Models(ctx, e), other.MatchString))))
}

// CheckModel tries an endpoint's key and model.
func CheckModel(ctx context.Context, e settings.Endpoint) error {
	err := modelclient.Check(ctx, e)
	// The usual advice on a key is to come here.
	switch failure, ok := errors.AsType[*model.Error](err); {
	case !ok:
		return err
	case failure.Kind != model.Unauthorized || e.Login != "":
		return errors.New(failure.Advice)
	case settings.OtherRegion(e.BaseURL) != "":
		return lang.Errorf("the service rejected the key, which may be for the other region")
	}
	return lang.Errorf("the service rejected the key")
}
