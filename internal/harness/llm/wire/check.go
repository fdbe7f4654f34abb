package wire

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelapi"
)

const (
	maxListWait  = 30 * time.Second
	maxListBytes = 16 << 20
)

// Check tries the key on the list of models. Some services have no list, some show it to anyone,
// and some take names that it lacks, so there it asks for a few tokens.
func (c *Client) Check(ctx context.Context) error {
	names, _, err := c.listModels(ctx, c.endpoint.APIKey)
	if err != nil {
		return c.requestFailure(ctx, err)
	}
	if name := strings.TrimSuffix(c.endpoint.Model, "[1m]"); slices.Contains(names, name) || slices.Contains(names, name+":latest") {
		if c.endpoint.APIKey == "" {
			return nil
		}
		if _, status, _ := c.listModels(ctx, ""); status == http.StatusUnauthorized {
			return nil
		}
	}
	_, err = c.Stream(ctx, model.Request{Messages: []model.Message{{Role: model.User, Text: "Say OK."}}, MaxTokens: 16}, nil)
	return err
}

// Models returns the names that the service lists, or none if it gives no list.
func (c *Client) Models(ctx context.Context) []string {
	names, _, _ := c.listModels(ctx, c.endpoint.APIKey) // Check explains any failure.
	return names
}

// listModels returns an error only if there was no response.
func (c *Client) listModels(ctx context.Context, key string) (names []string, status int, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, min(c.headerWait(), maxListWait), errSilent)
	defer cancel()
	res, err := c.service.Do(ctx, http.MethodGet, c.format.ModelsPath, key, modelapi.Body{})
	if refusal, ok := errors.AsType[*modelapi.Refusal](err); ok {
		return nil, refusal.Status, nil
	}
	if err != nil {
		return nil, 0, cmp.Or(context.Cause(ctx), err)
	}
	defer res.Body.Close()
	var list struct{ Data []struct{ ID string } }
	_ = json.NewDecoder(io.LimitReader(res.Body, maxListBytes)).Decode(&list) // Anything else is no list.
	for _, listed := range list.Data {
		names = append(names, strings.TrimPrefix(listed.ID, "models/")) // Gemini has that prefix.
	}
	return names, res.StatusCode, nil
}
