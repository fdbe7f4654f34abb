package wire

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelapi"
)

// Check tries the key on the list of models. Some services have no list, and
// some show it to anyone, so there it asks for a few tokens.
func (c *Client) Check(ctx context.Context) error {
	status, err := c.listModels(ctx, c.endpoint.APIKey)
	if err != nil {
		return c.requestFailure(ctx, err)
	}
	if status == http.StatusOK {
		if c.endpoint.APIKey == "" {
			return nil
		}
		if status, _ = c.listModels(ctx, ""); status == http.StatusUnauthorized {
			return nil
		}
	}
	_, err = c.Stream(ctx, model.Request{Messages: []model.Message{{Role: model.User, Text: "Say OK."}}, MaxTokens: 16}, nil)
	return err
}

// listModels returns an error only if there was no response.
func (c *Client) listModels(ctx context.Context, key string) (status int, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.headerWait(), errSilent)
	defer cancel()
	res, err := c.service.Do(ctx, http.MethodGet, c.format.ModelsPath, key, modelapi.Body{})
	if refusal, ok := errors.AsType[*modelapi.Refusal](err); ok {
		return refusal.Status, nil
	}
	if err != nil {
		return 0, cmp.Or(context.Cause(ctx), err)
	}
	defer res.Body.Close()
	if res.StatusCode == http.StatusOK && !strings.Contains(res.Header.Get("Content-Type"), "json") {
		return http.StatusNotFound, nil // A web page is no list.
	}
	return res.StatusCode, nil
}
