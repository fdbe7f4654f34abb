package harness

import (
	"context"
	"slices"

	"github.com/ohmo-dev/ohmo/harness/model"
)

// request builds the request for the model in use from a view of the transcript.
func (r *run) request(ctx context.Context, v view) model.Request {
	positions := v.positions()
	req := model.Request{System: r.System, Tools: r.declared, Messages: make([]model.Message, len(positions))}
	blind, room := r.model().Info().Blind, maxPictureBytes
	// Pictures are added newest first, so that the oldest are dropped at the size limit.
	for n, i := range slices.Backward(positions) {
		m := v.entries[i].message()
		if blind {
			for _, path := range v.entries[i].Images {
				m.Text += "\n[You cannot see the picture " + path + ". image_to_text describes it, if you have that tool.]"
			}
		} else {
			room = addPictures(ctx, &m, v.entries[i].Images, room)
		}
		req.Messages[n] = m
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
		// This goes as the assistant's message, so that the roles keep alternating.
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
