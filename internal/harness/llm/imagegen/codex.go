package imagegen

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/login"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelapi"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/wire"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

type part struct {
	Type     string `json:"type,omitempty"`
	Text     string `json:"text,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
}

func codexBody(modelName string, req Request) ([]byte, error) {
	type message struct {
		Role    string `json:"role"`
		Content []part `json:"content"`
	}
	type hostedTool struct {
		Type string `json:"type"`
		Mask *part  `json:"input_image_mask,omitempty"`
		Style
	}
	hosted := hostedTool{Type: "image_generation", Style: req.Style}
	if req.Mask != nil {
		hosted.Mask = &part{ImageURL: wire.DataURL(*req.Mask)}
	}
	content := []part{{Type: "input_text", Text: req.Prompt}}
	for _, source := range req.Sources {
		content = append(content, part{Type: "input_image", ImageURL: wire.DataURL(source)})
	}
	return json.Marshal(struct {
		Model        string       `json:"model"`
		Instructions string       `json:"instructions"`
		Input        []message    `json:"input"`
		Tools        []hostedTool `json:"tools"`
		Store        bool         `json:"store"`
		Stream       bool         `json:"stream"`
	}{
		Model: modelName, Instructions: "Call image_generation once, for the picture that the user describes. Ask nothing back.",
		Input: []message{{"user", content}}, Tools: []hostedTool{hosted}, Stream: true,
	})
}

// fromCodex makes a request for each picture, since the hosted tool takes no number.
func (r *Result) fromCodex(ctx context.Context, e settings.Endpoint, req Request) error {
	e, client, err := login.Connect(e)
	if err != nil {
		return err
	}
	defer client.CloseIdleConnections()
	base, err := url.Parse(e.BaseURL)
	if err != nil {
		return err
	}
	body, err := codexBody(e.Model, req)
	if err != nil {
		return err
	}
	for service := modelapi.OpenAI(*base, client); len(r.Pictures) < req.N; {
		res, err := service.Do(ctx, http.MethodPost, "responses", "", modelapi.JSON(body))
		if err != nil {
			return err
		}
		err = r.readEvents(e, res)
		res.Body.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

type codexEvent struct {
	Type, Message string
	Item          struct {
		Type, Result string
		Content      []struct{ Text, Refusal string }
	}
	Response struct {
		Error struct{ Message string }
		Usage struct {
			Input  int `json:"input_tokens"`
			Output int `json:"output_tokens"`
		}
	}
}

// readEvents adds at least one picture, or fails.
func (r *Result) readEvents(e settings.Endpoint, res *http.Response) error {
	before, said := len(r.Pictures), "the answer broke off"
	events := ssestream.NewStream[codexEvent](ssestream.NewDecoder(res), nil)
	var err error
	for events.Next() {
		switch event := events.Current(); event.Type {
		case "response.output_item.done":
			if event.Item.Type == "image_generation_call" && event.Item.Result != "" {
				err = errors.Join(err, r.add(event.Item.Result))
			}
			for _, content := range event.Item.Content {
				said = cmp.Or(content.Text, content.Refusal, said)
			}
		case "response.completed", "response.incomplete", "response.failed":
			r.spend(e, e.Model, model.Usage{Input: event.Response.Usage.Input, Output: event.Response.Usage.Output})
			said = cmp.Or(event.Response.Error.Message, said)
		case "error":
			said = cmp.Or(event.Message, said)
		}
	}
	if len(r.Pictures) > before {
		return nil
	}
	return cmp.Or(err, events.Err(), fmt.Errorf("no picture came from Codex: %s", clip.Line(said, 500)))
}
