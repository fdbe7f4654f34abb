// Package localserver asks a model's server, at the address that the user has named, what the model
// takes there. That depends on how the server was started, and not on the model's name.
package localserver

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelapi"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

const (
	patience = 10 * time.Second
	// ollamaWindow is what Ollama is asked for where the user has chosen none. Its own default is
	// mostly 4,096, and a model's whole window may not fit in memory.
	ollamaWindow = 32_768
)

// Server is what a server has said. The zero Server has said nothing.
type Server struct {
	// Window is the one to use, which heeds the user's choice.
	Window        int
	Blind, Ollama bool
}

// Ask knows llama.cpp, vLLM and SGLang, Ollama and LM Studio.
func Ask(ctx context.Context, e settings.Endpoint, client *http.Client) Server {
	base, err := url.Parse(strings.TrimSpace(e.BaseURL))
	if err != nil {
		return Server{}
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	q := query{e, modelapi.Root(*base, client)}
	found, tagged := q.list(ctx, "v1/models")
	// A closed model's name means a proxy, unless it is that of a copy in Ollama.
	if found.Window == 0 && (e.IsOpenModel() || tagged) {
		if found = q.ollama(ctx); found.Window == 0 {
			found, _ = q.list(ctx, "api/v0/models")
		}
	}
	if e.WindowSet {
		found.Window = min(found.Window, e.Window)
	}
	return found
}

type query struct {
	settings.Endpoint
	service modelapi.Service
}

// listing has the window under llama.cpp's, vLLM's or LM Studio's name.
type listing struct {
	ID    string `json:"id"`
	Owner string `json:"owned_by"`
	Meta  struct {
		Window int `json:"n_ctx"`
	} `json:"meta"`
	MaxLength int `json:"max_model_len"`
	Loaded    int `json:"loaded_context_length"`
}

// list also reports whether the model is listed with Ollama's usual tag.
func (q query) list(ctx context.Context, path string) (found Server, tagged bool) {
	list, _ := modelapi.Get[struct{ Data []listing }](ctx, q.service, path, q.APIKey) // A failure says nothing.
	if len(list.Data) == 1 && list.Data[0].Owner == "llamacpp" {
		return q.llama(ctx), false // It serves its one model under any name.
	}
	for _, l := range list.Data {
		if tagged = tagged || l.ID == q.Model+":latest"; l.ID == q.Model {
			found.Window = cmp.Or(l.Meta.Window, l.MaxLength, l.Loaded)
		}
	}
	return found, tagged
}

func (q query) llama(ctx context.Context) Server {
	props, _ := modelapi.Get[struct {
		Slot struct {
			Window int `json:"n_ctx"`
		} `json:"default_generation_settings"`
		Modalities struct{ Vision *bool }
	}](ctx, q.service, "props", q.APIKey) // A failure says nothing.
	return Server{Window: props.Slot.Window, Blind: props.Modalities.Vision != nil && !*props.Modalities.Vision}
}

func (q query) ollama(ctx context.Context) Server {
	body, _ := json.Marshal(map[string]string{"model": q.Model}) // It holds only a string.
	shown, _ := modelapi.Post[struct {
		Parameters   string
		Capabilities []string
		RemoteHost   string `json:"remote_host"`
		// Info has keys that start with the model's architecture.
		Info map[string]any `json:"model_info"`
	}](ctx, q.service, "api/show", q.APIKey, modelapi.JSON(body)) // A failure says nothing.
	architecture, _ := shown.Info["general.architecture"].(string)
	trained, _ := shown.Info[architecture+".context_length"].(float64)
	if trained == 0 && shown.Capabilities == nil {
		return Server{}
	}
	wanted := ollamaWindow
	words := strings.Fields(shown.Parameters)
	if i := slices.Index(words, "num_ctx"); i >= 0 && i+1 < len(words) {
		own, _ := strconv.Atoi(words[i+1]) // Ollama has checked it.
		wanted = max(wanted, own)
	}
	if shown.RemoteHost != "" {
		wanted = max(wanted, int(trained)) // It runs in Ollama's cloud, and takes no memory here.
	}
	if q.WindowSet {
		wanted = q.Window
	}
	return Server{
		Window: min(wanted, cmp.Or(int(trained), wanted)), Ollama: true,
		Blind: shown.Capabilities != nil && !slices.Contains(shown.Capabilities, "vision"),
	}
}
