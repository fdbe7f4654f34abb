package httpclient

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/url"
)

// Do makes one request. body and header may be nil.
func Do(ctx context.Context, client *http.Client, method, address string, body []byte, header map[string]string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	for name, value := range header {
		req.Header.Set(name, value)
	}
	return client.Do(req)
}

// Cause returns a request's error without its URL, which may be signed or hold a secret.
func Cause(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}
