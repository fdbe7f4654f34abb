package intake

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelapi"
	"github.com/ohmo-dev/ohmo/internal/network/httpclient"
)

const (
	transcribeTimeout  = 3 * time.Minute
	longRecordingBytes = 2 << 20
)

var errTranscription = errors.New("the transcription failed")

// Transcriber turns speech into text through an OpenAI-compatible endpoint.
type Transcriber struct {
	service    modelapi.Service
	key, model string
	// long admits one long recording at a time, since each is held in memory.
	long chan struct{}
}

// NewTranscriber returns nil if config is.
func NewTranscriber(config *config.Service) (*Transcriber, error) {
	if config == nil {
		return nil, nil
	}
	service, err := Dial(*config)
	return &Transcriber{service, config.APIKey, config.Model, make(chan struct{}, 1)}, err
}

// Dial returns a client for a service that gateway.json names.
func Dial(config config.Service) (modelapi.Service, error) {
	base, err := url.Parse(config.BaseURL)
	if err != nil {
		return modelapi.Service{}, errors.New("a base_url in gateway.json is not a URL") // The parser would quote any secret in it.
	}
	client, err := httpclient.New(config.Proxy)
	return modelapi.OpenAI(*base, client), err
}

type transcription struct {
	Text  string
	Usage struct {
		Input  int `json:"input_tokens"`
		Output int `json:"output_tokens"`
	}
}

func (t *Transcriber) transcribe(ctx context.Context, path string, spent func(model.Spend)) (string, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > longRecordingBytes {
		select {
		case t.long <- struct{}{}:
			defer func() { <-t.long }()
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
	ctx, cancel := context.WithTimeout(ctx, transcribeTimeout)
	defer cancel()
	audio, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	result, err := modelapi.Post[transcription](ctx, t.service, "audio/transcriptions", t.key, modelapi.Form(map[string]string{"model": t.model},
		modelapi.File{Field: "file", Name: filepath.Base(path), Type: "application/octet-stream", Data: audio}))
	if refusal, refused := errors.AsType[*modelapi.Refusal](err); err != nil && (!refused || refusal.Status >= 500 || refusal.Status == http.StatusTooManyRequests) {
		err = errors.Join(ErrPassing, err)
	}
	if err != nil {
		return "", fmt.Errorf("%w: %w", errTranscription, err)
	}
	used := model.Usage{Input: result.Usage.Input, Output: result.Usage.Output}
	spent(model.Spend{Profile: "transcription", Model: t.model, Purpose: "transcription", Usage: used, Free: t.service.IsLocal()})
	if strings.TrimSpace(result.Text) == "" {
		return "", fmt.Errorf("%w: no words were heard", errTranscription)
	}
	return strings.TrimSpace(result.Text), nil
}
