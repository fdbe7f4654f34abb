// Package imagegen makes pictures with OpenAI's images API or a Codex subscription.
package imagegen

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelapi"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/network/httpclient"
)

const timeout = 10 * time.Minute

// Request describes pictures. Empty fields are left to the service.
type Request struct {
	Prompt string
	N      int
	// Sources are pictures to edit or follow, and Mask marks where.
	Sources []model.Image
	Mask    *model.Image
	Style
}

// Style has the names that both services use.
type Style struct {
	Model       string `json:"model,omitempty"`
	Size        string `json:"size,omitempty"`
	Quality     string `json:"quality,omitempty"`
	Background  string `json:"background,omitempty"`
	Format      string `json:"output_format,omitempty"`
	Compression *int   `json:"output_compression,omitempty"`
	Fidelity    string `json:"input_fidelity,omitempty"`
	Moderation  string `json:"moderation,omitempty"`
}

// Result is what was made and paid for, even if an error came after it.
type Result struct {
	Pictures [][]byte
	// Spent has an entry for each request that was answered.
	Spent []model.Spend
}

func (r *Result) add(encoded string) error {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || !strings.HasPrefix(http.DetectContentType(data), "image/") {
		return errors.New("the service sent no picture in base64; use a model that does, such as gpt-image-2")
	}
	r.Pictures = append(r.Pictures, data)
	return nil
}

// Make never repeats a request, since each one costs money.
func Make(ctx context.Context, e settings.Endpoint, req Request) (result Result, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer within %s", timeout))
	defer cancel()
	if e.Login != "" {
		err = result.fromCodex(ctx, e, req)
	} else {
		err = result.fromImagesAPI(ctx, e, req)
	}
	if err == nil && len(result.Pictures) == 0 {
		err = errors.New("the service sent no picture")
	}
	if err != nil {
		err = cmp.Or(context.Cause(ctx), explain(err, e))
	}
	return result, err
}

func explain(err error, e settings.Endpoint) error {
	if failure, ok := errors.AsType[*model.Error](err); ok {
		return errors.New(failure.Advice)
	}
	if refusal, ok := errors.AsType[*modelapi.Refusal](err); ok && refusal.Status == http.StatusUnauthorized {
		return fmt.Errorf("the service refused the key from %s", e.KeySource)
	}
	return httpclient.Cause(err)
}

func (r *Result) spend(e settings.Endpoint, modelName string, usage model.Usage) {
	r.Spent = append(r.Spent, model.Spend{Profile: e.Profile, Model: modelName, Purpose: "image", Usage: usage, Free: e.Info().Free})
}
