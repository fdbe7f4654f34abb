package harness

import (
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/model"
)

// maxImageBytes is what the most generous providers take.
const maxImageBytes = 20 << 20

// messages returns the transcript as the model sees it.
func (h history) messages() []model.Message {
	messages := make([]model.Message, 0, len(h))
	setAside := h.setAsideUpTo()
	for i, e := range h {
		switch e.Kind {
		case UserEntry:
			messages = append(messages, userMessage(e, i >= setAside))
		case AssistantEntry:
			messages = append(messages, model.Message{Role: model.Assistant, Text: e.Text, Calls: e.Calls, Opaque: e.Opaque})
		case ResultEntry:
			messages = append(messages, model.Message{Role: model.ToolResult, Text: e.Text, CallID: e.CallID, Failed: e.Outcome != Succeeded})
		case NoticeEntry:
			// In the assistant's place, so that the roles keep alternating.
			text := e.Text
			if e.Ending == RanDirectly {
				text = "The user ran this call themselves and saw its result."
			}
			messages = append(messages, model.Message{Role: model.Assistant, Text: "[" + text + "]"})
		}
	}
	return messages
}

func userMessage(e Entry, withImages bool) model.Message {
	m := model.Message{Role: model.User, Text: e.Text}
	if e.Preface != "" {
		m.Text = e.Preface + "\n" + m.Text
	}
	for _, path := range e.Images {
		if withImages {
			if image, ok := loadImage(path); ok {
				m.Images = append(m.Images, image)
				continue
			}
		}
		m.Text += "\n[The picture " + path + " cannot be shown to you.]"
	}
	return m
}

func loadImage(path string) (model.Image, bool) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxImageBytes {
		return model.Image{}, false
	}
	data, err := os.ReadFile(path)
	mediaType := http.DetectContentType(data)
	return model.Image{MediaType: mediaType, Data: data}, err == nil && strings.HasPrefix(mediaType, "image/")
}

// setAsideUpTo returns the index before which images are not shown.
func (h history) setAsideUpTo() int {
	for i, e := range slices.Backward(h) {
		if e.Kind == SetAsideEntry {
			return i
		}
	}
	return 0
}

func (h history) showsImages() bool {
	return slices.ContainsFunc(h[h.setAsideUpTo():], func(e Entry) bool { return len(e.Images) > 0 })
}
