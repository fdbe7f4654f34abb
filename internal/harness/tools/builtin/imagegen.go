package builtin

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/imagegen"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

//go:embed image_generation.md
var imageDoc string

const maxSourcePictures = 16

type imageTool struct {
	// services has the preferred one first.
	services []settings.Endpoint
}

type imageArgs struct {
	Prompt            string   `json:"prompt,omitempty"`
	Provider          string   `json:"provider,omitempty" jsonschema:"auto (default), openai or codex"`
	ImagePaths        []string `json:"image_paths,omitempty" jsonschema:"pictures to edit or follow"`
	MaskPath          string   `json:"mask_path,omitempty" jsonschema:"a PNG that is transparent where the first is to change"`
	OutputPath        string   `json:"output_path,omitempty" jsonschema:"default a new name in output_dir"`
	OutputDir         string   `json:"output_dir,omitempty" jsonschema:"default generated_images"`
	Model             string   `json:"model,omitempty"`
	N                 *int     `json:"n,omitempty" jsonschema:"1 to 10; default 1"`
	Size              string   `json:"size,omitempty" jsonschema:"auto (default), or such as 1536x1024"`
	Quality           string   `json:"quality,omitempty" jsonschema:"low, medium (default) or high"`
	Background        string   `json:"background,omitempty" jsonschema:"transparent, opaque or auto"`
	OutputFormat      string   `json:"output_format,omitempty" jsonschema:"png, jpeg or webp; default by output_path, or png"`
	OutputCompression *int     `json:"output_compression,omitempty" jsonschema:"0 to 100"`
	InputFidelity     string   `json:"input_fidelity,omitempty" jsonschema:"low or high"`
	Moderation        string   `json:"moderation,omitempty"`
	Overwrite         bool     `json:"overwrite,omitempty"`
}

func (a imageArgs) check() error {
	switch {
	case strings.TrimSpace(a.Prompt) == "" && len(a.ImagePaths) == 0:
		return emptyField("prompt")
	case a.MaskPath != "" && len(a.ImagePaths) == 0:
		return errors.New(`invalid arguments: "mask_path" needs "image_paths"`)
	case a.InputFidelity != "" && len(a.ImagePaths) == 0:
		return errors.New(`invalid arguments: "input_fidelity" needs "image_paths"`)
	case a.Moderation != "" && len(a.ImagePaths) > 0:
		return errors.New(`invalid arguments: "moderation" is only for pictures made without "image_paths"`)
	case a.OutputPath != "" && a.OutputDir != "":
		return errors.New(`invalid arguments: give only one of "output_path" and "output_dir"`)
	case len(a.ImagePaths) > maxSourcePictures:
		return fmt.Errorf(`invalid arguments: "image_paths" may have at most %d entries`, maxSourcePictures)
	}
	return cmp.Or(
		checkRange("n", valueOr(a.N, 1), 10), checkBetween("output_compression", valueOr(a.OutputCompression, 0), 0, 100),
		checkChoice("provider", a.Provider, "auto", "openai", "codex"), checkChoice("output_format", a.OutputFormat, "png", "jpeg", "webp"),
		checkChoice("background", a.Background, "transparent", "opaque", "auto"), checkChoice("input_fidelity", a.InputFidelity, "low", "high"),
	)
}

func (a imageArgs) request(ctx context.Context, env tool.Env, format string) (imagegen.Request, error) {
	req := imagegen.Request{
		Prompt: cmp.Or(a.Prompt, "Make a new picture in the manner of these."), N: valueOr(a.N, 1),
		Style: imagegen.Style{
			Model: a.Model, Size: cmp.Or(a.Size, "auto"), Quality: cmp.Or(a.Quality, "medium"), Background: a.Background,
			Format: format, Compression: a.OutputCompression, Fidelity: a.InputFidelity, Moderation: a.Moderation,
		},
	}
	for i, path := range a.ImagePaths {
		var source model.Image
		var err error
		if i == 0 && a.MaskPath != "" {
			source, err = readPicture(env, path) // It must match its mask, pixel for pixel.
		} else {
			source, err = readFitted(ctx, env, path)
		}
		if err != nil {
			return req, err
		}
		req.Sources = append(req.Sources, source)
	}
	if a.MaskPath == "" {
		return req, nil
	}
	mask, err := readPicture(env, a.MaskPath)
	req.Mask = &mask
	return req, err
}

func (t imageTool) service(provider string) (settings.Endpoint, error) {
	for _, e := range t.services {
		if provider == "" || provider == "auto" || (provider == "codex") == (e.Login != "") {
			return e, nil
		}
	}
	return settings.Endpoint{}, fmt.Errorf(`%s is not set up for pictures; leave out "provider"`, provider)
}

// prepare sets no Path, so that a grant for edits does not cover spending money.
func (t imageTool) prepare(ctx context.Context, env tool.Env, a imageArgs) (tool.Action, error) {
	if err := a.check(); err != nil {
		return tool.Action{}, err
	}
	service, err := t.service(a.Provider)
	if err != nil {
		return tool.Action{}, err
	}
	out := newImageOutput(env, a)
	req, err := a.request(ctx, env, out.format)
	if err == nil {
		err = out.check(req.N)
	}
	if err != nil {
		return tool.Action{}, err
	}
	return tool.Action{
		Summary: lang.From(ctx).T("Making a picture"),
		Run: func(ctx context.Context) (string, error) {
			result, err := imagegen.Make(ctx, service, req)
			for _, spend := range result.Spent {
				if env.Spent != nil {
					env.Spent(spend)
				}
			}
			report, saveErr := out.keep(result.Pictures)
			if err = errors.Join(err, saveErr); err != nil && report != "" {
				// A failed call would send nothing, and what was made is paid for.
				return report + "The rest failed: " + err.Error(), nil
			}
			return strings.TrimSpace(report), err
		},
	}, nil
}
