package imagegen

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strconv"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelapi"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/wire"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/network/httpclient"
)

type imagesAnswer struct {
	Data []struct {
		Encoded string `json:"b64_json"`
	}
	Usage struct {
		Input  int `json:"input_tokens"`
		Output int `json:"output_tokens"`
	}
}

func (r *Result) fromImagesAPI(ctx context.Context, e settings.Endpoint, req Request) error {
	base, err := url.Parse(cmp.Or(e.BaseURL, wire.OpenAIURL))
	if err != nil {
		return errors.New("image_generation.base_url is not valid")
	}
	client, err := httpclient.New(e.Proxy)
	if err != nil {
		return err
	}
	defer client.CloseIdleConnections()
	req.Model = cmp.Or(req.Model, e.Model)
	path, body := "images/generations", generation(req)
	if len(req.Sources) > 0 {
		path, body = "images/edits", edit(req)
	}
	answer, err := modelapi.Post[imagesAnswer](ctx, modelapi.OpenAI(*base, client), path, e.APIKey, body)
	if err != nil {
		return err
	}
	r.spend(e, req.Model, model.Usage{Input: answer.Usage.Input, Output: answer.Usage.Output})
	for _, picture := range answer.Data {
		err = cmp.Or(err, r.add(picture.Encoded))
	}
	return err
}

func generation(req Request) modelapi.Body {
	return modelapi.JSON(wire.Marshal(struct {
		Prompt string `json:"prompt"`
		N      int    `json:"n"`
		Style
	}{req.Prompt, req.N, req.Style}))
}

func edit(req Request) modelapi.Body {
	fields := map[string]string{
		"prompt": req.Prompt, "model": req.Model, "n": strconv.Itoa(req.N), "size": req.Size, "quality": req.Quality,
		"background": req.Background, "output_format": req.Format, "input_fidelity": req.Fidelity,
	}
	if req.Compression != nil {
		fields["output_compression"] = strconv.Itoa(*req.Compression)
	}
	var files []modelapi.File
	attach := func(field string, image model.Image) {
		files = append(files, modelapi.File{Field: field, Name: strings.Replace(image.MediaType, "/", ".", 1), Type: image.MediaType, Data: image.Data})
	}
	for _, source := range req.Sources {
		attach("image[]", source)
	}
	if req.Mask != nil {
		attach("mask", *req.Mask)
	}
	return modelapi.Form(fields, files...)
}
