// Package paint makes pictures with OpenAI's images API or a Codex subscription.
package paint

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/ohmo-dev/ohmo/harness/internal/wire"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/clip"
	"github.com/ohmo-dev/ohmo/internal/httpclient"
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
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err // The address may hold a secret.
	}
	refusal, ok := errors.AsType[*openai.Error](err)
	switch {
	case !ok:
		return err
	case refusal.StatusCode == http.StatusUnauthorized:
		return fmt.Errorf("the service refused the key from %s", e.KeySource)
	}
	message := refusal.Message
	if message == "" && refusal.Response != nil {
		body, _ := io.ReadAll(io.LimitReader(refusal.Response.Body, 2000)) // The status is enough to go on.
		message = string(body)
	}
	return fmt.Errorf("the service answered HTTP %d: %s", refusal.StatusCode, clip.Line(message, 500))
}

func imageService(e settings.Endpoint, client *http.Client) (openai.ImageService, error) {
	base, err := url.Parse(cmp.Or(e.BaseURL, wire.OpenAIURL))
	if err != nil {
		return openai.ImageService{}, errors.New("image_generation.base_url is not valid")
	}
	if strings.Trim(base.Path, "/") == "" {
		base.Path = "/v1"
	}
	// The key and the user's pictures follow no redirect.
	client.CheckRedirect = func(*http.Request, []*http.Request) error {
		return errors.New("the service redirects to another address")
	}
	// openai.NewClient would read OPENAI_* variables, and send their keys to any endpoint.
	return openai.NewImageService(option.WithBaseURL(base.String()), option.WithHTTPClient(client), option.WithMaxRetries(0),
		option.WithAPIKey(e.APIKey), option.WithHeader("User-Agent", wire.UserAgent())), nil
}

func (r *Result) fromImagesAPI(ctx context.Context, e settings.Endpoint, req Request) error {
	client, err := httpclient.New(e.Proxy)
	if err != nil {
		return err
	}
	defer client.CloseIdleConnections()
	images, err := imageService(e, client)
	if err != nil {
		return err
	}
	params := openai.ImageGenerateParams{
		Prompt: req.Prompt, Model: cmp.Or(req.Model, e.Model), N: openai.Int(int64(req.N)),
		Size: openai.ImageGenerateParamsSize(req.Size), Quality: openai.ImageGenerateParamsQuality(req.Quality),
		Background: openai.ImageGenerateParamsBackground(req.Background), Moderation: openai.ImageGenerateParamsModeration(req.Moderation),
		OutputFormat: openai.ImageGenerateParamsOutputFormat(req.Format),
	}
	if req.Compression != nil {
		params.OutputCompression = openai.Int(int64(*req.Compression))
	}
	var answer *openai.ImagesResponse
	if len(req.Sources) == 0 {
		answer, err = images.Generate(ctx, params)
	} else {
		answer, err = images.Edit(ctx, asEdit(params, req))
	}
	if err != nil {
		return err
	}
	r.spend(e.Profile, params.Model, model.Usage{Input: int(answer.Usage.InputTokens), Output: int(answer.Usage.OutputTokens)})
	for _, picture := range answer.Data {
		err = cmp.Or(err, r.add(picture.B64JSON))
	}
	return err
}

func (r *Result) spend(profile, modelName string, usage model.Usage) {
	r.Spent = append(r.Spent, model.Spend{Profile: profile, Model: modelName, Purpose: "image", Usage: usage})
}

func asEdit(p openai.ImageGenerateParams, req Request) openai.ImageEditParams {
	upload := func(image model.Image) io.Reader {
		return openai.File(bytes.NewReader(image.Data), strings.Replace(image.MediaType, "/", ".", 1), image.MediaType)
	}
	edit := openai.ImageEditParams{
		Prompt: p.Prompt, Model: p.Model, N: p.N, OutputCompression: p.OutputCompression,
		Size: openai.ImageEditParamsSize(p.Size), Quality: openai.ImageEditParamsQuality(p.Quality),
		Background: openai.ImageEditParamsBackground(p.Background), OutputFormat: openai.ImageEditParamsOutputFormat(p.OutputFormat),
		InputFidelity: openai.ImageEditParamsInputFidelity(req.Fidelity),
	}
	for _, source := range req.Sources {
		edit.Image.OfFileArray = append(edit.Image.OfFileArray, upload(source))
	}
	if req.Mask != nil {
		edit.Mask = upload(*req.Mask)
	}
	return edit
}
