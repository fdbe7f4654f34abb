package builtin

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/files/picture"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

//go:embed image_to_text.md
var visionDoc string

const describePrompt = "Describe this picture in detail for someone who cannot see it, and give any text in it word for word."

type visionTool struct {
	// connect is called on first use, so that a fault in its settings costs only this tool.
	connect func() (model.Provider, error)
}

type visionArgs struct {
	ImagePath string `json:"image_path,omitempty"`
	ImageData string `json:"image_data,omitempty" jsonschema:"base64, in place of image_path"`
	Prompt    string `json:"prompt,omitempty" jsonschema:"what to look for; default a full description"`
	MaxTokens *int   `json:"max_tokens,omitempty" jsonschema:"256 to 16384; default 2048"`
}

func (a visionArgs) picture(ctx context.Context, env tool.Env) (model.Image, error) {
	if a.ImagePath != "" {
		return readFitted(ctx, env, a.ImagePath)
	}
	// A data URL has its type before a comma.
	encoded := a.ImageData[strings.IndexByte(a.ImageData, ',')+1:]
	data, err := base64.StdEncoding.DecodeString(encoded)
	image, _, notPicture := picture.Fit(ctx, bytes.NewReader(data), int64(len(data)))
	if err = cmp.Or(err, notPicture); err != nil {
		return model.Image{}, fmt.Errorf(`invalid arguments: "image_data": %w`, err)
	}
	return image, nil
}

func (t visionTool) prepare(ctx context.Context, env tool.Env, a visionArgs) (tool.Action, error) {
	if (a.ImagePath == "") == (a.ImageData == "") {
		return tool.Action{}, errors.New(`invalid arguments: give one of "image_path" and "image_data"`)
	}
	limit := valueOr(a.MaxTokens, 2048)
	if err := checkBetween("max_tokens", limit, 256, 16_384); err != nil {
		return tool.Action{}, err
	}
	if _, err := env.Resolve(cmp.Or(a.ImagePath, ".")); err != nil {
		return tool.Action{}, err
	}
	return tool.Action{
		Summary: lang.From(ctx).T("Looking at a picture"), ReadOnly: true,
		Run: func(ctx context.Context) (string, error) {
			image, err := a.picture(ctx, env)
			if err != nil {
				return "", err
			}
			text, err := t.describe(ctx, env, model.Request{
				MaxTokens: limit,
				Messages:  []model.Message{{Role: model.User, Text: cmp.Or(a.Prompt, describePrompt), Images: []model.Image{image}}},
			})
			if failure, ok := errors.AsType[*model.Error](err); ok {
				err = fmt.Errorf(`the model set under "vision" failed: %s`, failure.Advice)
			}
			return text, err
		},
	}, nil
}

func (t visionTool) describe(ctx context.Context, env tool.Env, req model.Request) (string, error) {
	vision, err := t.connect()
	if err != nil {
		return "", err
	}
	response, err := vision.Stream(ctx, req, nil)
	if err != nil {
		return "", err
	}
	if env.Spent != nil {
		env.Spent(vision.Info().Spend("vision", response.Usage))
	}
	if response.Cut {
		response.Text += "\n[Cut short; a higher max_tokens may help.]"
	}
	return response.Text, nil
}
