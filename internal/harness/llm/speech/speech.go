// Package speech turns recordings into text and text into recordings, through OpenAI's API or one like it.
package speech

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/catalogue"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelapi"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/wire"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/network/httpclient"
)

const (
	// MaxRecordingBytes is the most that OpenAI transcribes.
	MaxRecordingBytes = 25 << 20
	// DefaultTranscriber is the model for an endpoint that names none.
	DefaultTranscriber = "gpt-transcribe"

	transcribeTimeout = 3 * time.Minute
)

// call lends use a connection, for no longer than timeout.
func call(ctx context.Context, e settings.Endpoint, timeout time.Duration, use func(context.Context, modelapi.Service) error) error {
	base, err := url.Parse(cmp.Or(e.BaseURL, wire.OpenAIURL))
	if err != nil {
		return errors.New("its base_url is not a URL") // The parser would quote any secret in it.
	}
	client, err := httpclient.New(e.Proxy)
	if err != nil {
		return err
	}
	defer client.CloseIdleConnections()
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer within %s", timeout))
	defer cancel()
	if err = use(ctx, modelapi.OpenAI(*base, client)); err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[*modelapi.Refusal](err); ok && refusal.Status == http.StatusUnauthorized {
		refusal.Body = []byte("it refused the key from " + e.KeySource) // Its own words may quote the key.
	}
	return cmp.Or(context.Cause(ctx), httpclient.Cause(err))
}

// Transcribe returns the words of a recording, whose name must end as its format's do.
// An HTTP error is a *[modelapi.Refusal].
func Transcribe(ctx context.Context, e settings.Endpoint, name string, audio []byte, spent func(model.Spend)) (words string, err error) {
	type transcription struct {
		Text  string
		Usage struct {
			Input   int `json:"input_tokens"`
			Output  int `json:"output_tokens"`
			Seconds float64
		}
	}
	e.Model = cmp.Or(e.Model, DefaultTranscriber)
	err = call(ctx, e, transcribeTimeout, func(ctx context.Context, service modelapi.Service) error {
		heard, err := modelapi.Post[transcription](ctx, service, "audio/transcriptions", e.APIKey, modelapi.Form(map[string]string{"model": e.Model},
			modelapi.File{Field: "file", Name: name, Type: "application/octet-stream", Data: audio}))
		if err != nil {
			return err
		}
		spend := spendOf(e, "transcription", model.Usage{Input: heard.Usage.Input, Output: heard.Usage.Output})
		if !spend.Free {
			spend.Fee = catalogue.PerMinute[e.Model] * max(0, heard.Usage.Seconds) / 60
		}
		spent(spend)
		words = heard.Text
		return nil
	})
	return words, err
}

func spendOf(e settings.Endpoint, purpose string, used model.Usage) model.Spend {
	return model.Spend{Profile: purpose, Model: e.Model, Purpose: purpose, Usage: used, Free: e.Info().Free}
}
