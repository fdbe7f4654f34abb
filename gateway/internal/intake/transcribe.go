package intake

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/httpclient"
	"github.com/ohmo-dev/ohmo/workspace"
)

const transcribeTimeout = 3 * time.Minute

var errTranscription = errors.New("the transcription failed")

// Transcriber turns speech into text through an OpenAI-compatible endpoint.
type Transcriber struct {
	service openai.AudioTranscriptionService
	model   string
}

// NewTranscriber returns nil if config is.
func NewTranscriber(config *workspace.Service) (*Transcriber, error) {
	if config == nil {
		return nil, nil
	}
	options, err := ServiceOptions(*config)
	return &Transcriber{openai.NewAudioTranscriptionService(options...), config.Model}, err
}

// ServiceOptions are for a bare service of the SDK, which unlike its client takes
// no key from the environment.
func ServiceOptions(config workspace.Service) ([]option.RequestOption, error) {
	client, err := httpclient.New(config.Proxy)
	options := []option.RequestOption{option.WithBaseURL(config.BaseURL), option.WithHTTPClient(client)}
	if config.APIKey != "" {
		options = append(options, option.WithAPIKey(config.APIKey))
	}
	return options, err
}

func (t *Transcriber) transcribe(ctx context.Context, path string, spent func(model.Spend)) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, transcribeTimeout)
	defer cancel()
	audio, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer audio.Close()
	result, err := t.service.New(ctx, openai.AudioTranscriptionNewParams{
		File: openai.File(audio, filepath.Base(path), "application/octet-stream"), Model: t.model,
	})
	if err != nil {
		return "", fmt.Errorf("%w: %w", errTranscription, err)
	}
	used := model.Usage{Input: int(result.Usage.InputTokens), Output: int(result.Usage.OutputTokens)}
	spent(model.Spend{Profile: "transcription", Model: t.model, Purpose: "transcription", Usage: used})
	if strings.TrimSpace(result.Text) == "" {
		return "", fmt.Errorf("%w: no words were heard", errTranscription)
	}
	return strings.TrimSpace(result.Text), nil
}
