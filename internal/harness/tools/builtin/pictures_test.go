package builtin_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// imageFixture is a place with stand-ins for the vision model, the images API and Codex.
type imageFixture struct {
	place
	server   *modeltest.Server
	requests atomic.Int32
	sent     []string
	spent    []model.Spend
}

const codexToken = "e30.e30.signature"

var encodedPNG = base64.StdEncoding.EncodeToString([]byte(png))

func newImageFixture(t *testing.T) *imageFixture {
	s := &imageFixture{server: modeltest.New(t)}
	s.server.Handle("POST /v1/images/generations", s.requiring(s.server.Key, generate))
	s.server.Handle("POST /v1/images/edits", s.requiring(s.server.Key, editPictures))
	s.server.Handle("POST /codex/responses", s.requiring(codexToken, s.codex))
	s.place = newPlace(t, map[string]string{
		"photo.png": png, "text.png": "text", "../.codex/auth.json": `{"tokens": {"access_token": "` + codexToken + `"}}`,
	}).withExtra(fmt.Sprintf(`{
		"vision": {"model": "seer", "base_url": %[1]q, "api_key": %[2]q},
		"image_generation": {"base_url": %[1]q, "api_key": %[2]q, "codex_base_url": "%[1]s/codex"}}`, s.server.URL, s.server.Key))
	s.env.Spent = func(spend model.Spend) { s.spent = append(s.spent, spend) }
	s.env.Send = func(path string) error {
		s.sent = append(s.sent, path)
		return nil
	}
	return s
}

func refuse(w http.ResponseWriter, status int, message string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"error": {"message": %q}}`, message)
}

func (s *imageFixture) requiring(key string, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		w.Header().Set("Content-Type", "application/json")
		if r.Header.Get("Authorization") != "Bearer "+key {
			refuse(w, http.StatusUnauthorized, "Incorrect API key")
			return
		}
		next(w, r)
	}
}

func answerPictures(w io.Writer, n int) {
	pictures := slices.Repeat([]string{`{"b64_json": "` + encodedPNG + `"}`}, n)
	fmt.Fprintf(w, `{"data": [%s], "usage": {"input_tokens": 7, "output_tokens": 900}}`, strings.Join(pictures, ","))
}

func generate(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Prompt, Model string
		N             int
		Fidelity      string `json:"input_fidelity"`
	}
	switch err := json.NewDecoder(r.Body).Decode(&body); {
	case err != nil || body.Prompt == "" || body.Model != "gpt-image-2" || body.Fidelity != "":
		refuse(w, http.StatusBadRequest, "Invalid request")
	case body.Prompt == "outage":
		refuse(w, http.StatusInternalServerError, "The server had an error")
	default:
		answerPictures(w, body.N)
	}
}

func editPictures(w http.ResponseWriter, r *http.Request) {
	for _, field := range []string{"image[]", "mask"} {
		if _, file, err := r.FormFile(field); err != nil || file.Header.Get("Content-Type") != "image/png" || r.FormValue("prompt") == "" {
			refuse(w, http.StatusBadRequest, "Invalid "+field)
			return
		}
	}
	answerPictures(w, 1)
}

// codex makes one picture, and declines after that.
func (s *imageFixture) codex(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Instructions string
		Store        *bool
		Stream       bool
		Tools        []struct{ Type string }
	}
	err := json.NewDecoder(r.Body).Decode(&body)
	if err != nil || body.Instructions == "" || body.Store == nil || *body.Store || !body.Stream || len(body.Tools) != 1 || body.Tools[0].Type != "image_generation" {
		refuse(w, http.StatusBadRequest, "Invalid request")
		return
	}
	item := `{"type": "image_generation_call", "result": "` + encodedPNG + `"}`
	if s.requests.Load() > 1 {
		item = `{"type": "message", "content": [{"type": "output_text", "text": "I cannot draw that."}]}`
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: {\"type\": \"response.output_item.done\", \"item\": %s}\n\n", item)
	fmt.Fprint(w, `data: {"type": "response.completed", "response": {"error": null, "usage": {"input_tokens": 5, "output_tokens": 6}}}`+"\n\n")
}

func TestAPictureIsDescribedAndAccountedFor(t *testing.T) {
	s := newImageFixture(t)
	s.server.Queue(modeltest.Say("A harbour."), modeltest.Say("A boat."), modeltest.Fail(http.StatusUnauthorized, "invalid_api_key", "No."))
	s.want("image_to_text", args{"image_path": "photo.png", "prompt": "Where?"}, "A harbour.")
	if req := s.server.Wait(1); req.Last().Text != "Where?" || string(req.Last().Images[0]) != png || req.Limit() != 2048 {
		t.Errorf("request %s", req.Body)
	}
	if len(s.spent) != 1 || s.spent[0].Purpose != "vision" || s.spent[0].Model != "seer" || s.spent[0].Usage.Output == 0 {
		t.Errorf("spent %+v", s.spent)
	}
	s.want("image_to_text", args{"image_data": "data:image/png;base64," + encodedPNG}, "A boat.")
	s.wantError("image_to_text", args{"image_path": "photo.png"}, `under "vision" failed`)
	s.wantError("image_to_text", args{"image_path": "text.png"}, "not a PNG")
	s.wantError("image_to_text", args{"image_path": "closed.txt"}, "closed")
	s.wantError("image_to_text", args{}, "give one of")
}

func TestPicturesAreSavedSentAndAccountedFor(t *testing.T) {
	s := newImageFixture(t)
	s.want("image_generation", args{"prompt": "a boat"}, "Saved generated_images/image.png and sent it to the user.")
	s.want("image_generation", args{"prompt": "a boat"}, "Saved generated_images/image-2.png and sent it to the user.")
	s.want("image_generation", args{"prompt": "boats", "n": 2, "output_path": "b.txt"}, "Saved b-1.png and sent it to the user.\nSaved b-2.png and sent it to the user.")
	s.want("image_generation", args{"prompt": "red", "image_paths": []string{"photo.png"}, "mask_path": "photo.png", "output_path": "text.png", "overwrite": true},
		"Saved text.png and sent it to the user.")
	if len(s.sent) != 5 || s.sent[4] != s.path("text.png") || s.read("text.png") != png {
		t.Errorf("sent %q", s.sent)
	}
	if want := (model.Spend{Profile: "image_generation", Model: "gpt-image-2", Purpose: "image", Usage: model.Usage{Input: 7, Output: 900}, Free: true}); len(s.spent) != 4 || s.spent[0] != want {
		t.Errorf("spent %+v", s.spent)
	}
}

func TestNothingIsPaidForInVain(t *testing.T) {
	s := newImageFixture(t)
	s.wantError("image_generation", args{"prompt": "a", "output_path": "photo.png"}, "set overwrite")
	s.wantError("image_generation", args{"prompt": "a", "input_fidelity": "high"}, `needs "image_paths"`)
	s.wantError("image_generation", args{"image_paths": []string{"photo.png"}, "moderation": "low"}, `"moderation" is only`)
	s.wantError("image_generation", args{"prompt": "a", "output_dir": "b", "output_path": "c.png"}, "only one")
	s.wantError("image_generation", args{"prompt": "a", "output_dir": "~/.ssh"}, "closed")
	s.wantError("image_generation", args{"prompt": "a", "output_dir": "photo.png"}, "not a directory")
	s.wantError("image_generation", args{"prompt": "a", "image_paths": []string{"closed.txt"}}, "closed")
	s.wantError("image_generation", args{"prompt": "outage"}, "HTTP 500: The server had an error")
	if n := s.requests.Load(); n != 1 {
		t.Errorf("%d requests", n)
	}

	action, err := s.prepare("image_generation", args{"prompt": "a", "output_path": "late.png"})
	must(t, err)
	if action.ReadOnly || action.Path != "" {
		t.Errorf("it would run without a consent of its own: %+v", action)
	}
	s.write("late.png", "mine")
	if out, err := action.Run(t.Context()); !strings.Contains(out, "late-2.png") || s.read("late.png") != "mine" {
		t.Errorf("%q, %v", out, err)
	}
}

func TestCodexKeepsWhatItMadeBeforeFailing(t *testing.T) {
	s := newImageFixture(t)
	s.want("image_generation", args{"prompt": "boats", "provider": "codex", "n": 2, "output_path": "b"},
		"Saved b-1.png and sent it to the user.\nThe rest failed: no picture came from Codex: I cannot draw that.")
	if len(s.spent) != 2 || s.spent[0].Profile != "codex" || s.spent[0].Usage.Output != 6 {
		t.Errorf("spent %+v", s.spent)
	}
	s.write("../.codex/auth.json", "{}")
	s.wantError("image_generation", args{"prompt": "a boat", "provider": "codex"}, "codex login")
}
