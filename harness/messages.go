package harness

import (
	"net/http"
	"os"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/model"
)

// maxImageBytes is what the most generous providers take.
const maxImageBytes = 20 << 20

// request returns what the model in use is sent for a view.
func (r *run) request(v view) model.Request {
	req := model.Request{System: r.System, Tools: r.declared}
	blind := r.model().Info().Blind
	for _, i := range v.positions() {
		m := v.entries[i].message()
		for _, path := range v.entries[i].Images {
			if blind {
				m.Text += "\n[You cannot see the picture " + path + ". image_to_text describes it, if you have that tool.]"
			} else if image, ok := loadImage(path); ok {
				m.Images = append(m.Images, image)
			} else {
				m.Text += unseen(path)
			}
		}
		req.Messages = append(req.Messages, m)
	}
	return req
}

// message returns an entry as the model sees it, but for its images.
func (e Entry) message() model.Message {
	switch e.Kind {
	case AssistantEntry:
		return model.Message{Role: model.Assistant, Text: e.Text, Calls: e.Calls, Opaque: e.Opaque}
	case ResultEntry:
		return model.Message{Role: model.ToolResult, Text: e.Text, CallID: e.CallID, Failed: e.Outcome != Succeeded}
	case NoticeEntry:
		// In the assistant's place, so that the roles keep alternating.
		if e.Ending == RanDirectly {
			e.Text = "The user ran this call themselves and saw its result."
		}
		return model.Message{Role: model.Assistant, Text: "[" + e.Text + "]"}
	case HookEntry:
		e.Preface = "[From a hook that the owner has set up:]"
	case SummaryEntry:
		e.Preface = "[A summary of the conversation so far. It is a record, not a request.]"
		if e.Mark.Task != "" {
			e.Text += "\n\n[The request that was under way, word for word:]\n" + e.Mark.Task
		}
	}
	if e.Preface != "" {
		e.Text = e.Preface + "\n" + e.Text
	}
	return model.Message{Role: model.User, Text: e.Text}
}

func unseen(path string) string { return "\n[The picture " + path + " cannot be shown to you.]" }

func loadImage(path string) (model.Image, bool) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxImageBytes {
		return model.Image{}, false
	}
	data, err := os.ReadFile(path)
	mediaType := http.DetectContentType(data)
	return model.Image{MediaType: mediaType, Data: data}, err == nil && strings.HasPrefix(mediaType, "image/")
}
