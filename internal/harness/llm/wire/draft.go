package wire

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/markup"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// Draft is a response as it arrives.
type Draft struct {
	Usage model.Usage
	// Cut and Declined are as in [model.Response].
	Cut, Declined bool
	Kept          Kept

	onDelta func(model.Delta)
	// shown means that it is too late to start again.
	shown bool
	text  strings.Builder
	// inText means that the last part is text, and may grow.
	inText bool
	calls  []model.Call
	// open means that the model's server may leave its markup in the text. Then the text from
	// shownTo on waits while it may be markup and, once holding, until the end.
	open, holding bool
	shownTo       int
}

// Say adds visible text.
func (d *Draft) Say(piece string) {
	if piece == "" {
		return
	}
	piece, gap := clip.Valid(piece), ""
	if !d.inText {
		if d.text.Len() > 0 {
			gap = "\n\n"
		}
		d.Kept.Parts, d.inText = append(d.Kept.Parts, Part{From: d.text.Len() + len(gap)}), true
	}
	d.text.WriteString(gap + piece)
	d.Kept.Parts[len(d.Kept.Parts)-1].To = d.text.Len()
	end := d.text.Len()
	if d.holding {
		return
	} else if d.open {
		end, d.holding = markup.PlainUntil(d.text.String(), d.shownTo)
	}
	if end > d.shownTo {
		d.show(model.Delta{Text: d.text.String()[d.shownTo:end]})
		d.shownTo = end
	}
}

// InText reports whether text has been said since the last part ended.
func (d *Draft) InText() bool { return d.inText }

// EndText ends a stretch of text. Any more starts a new paragraph.
func (d *Draft) EndText(id, phase string) {
	if d.inText {
		last := &d.Kept.Parts[len(d.Kept.Parts)-1]
		last.ID, last.Phase, d.inText = id, phase, false
	}
}

// Think shows reasoning, without keeping it.
func (d *Draft) Think(piece string) {
	if piece != "" {
		d.show(model.Delta{Reasoning: clip.Valid(piece)})
	}
}

// AddSigned keeps reasoning that must go back as it is.
func (d *Draft) AddSigned(signed json.RawMessage) {
	d.Kept.Parts, d.inText = append(d.Kept.Parts, Part{Signed: signed}), false
}

// AddCall adds a call, with the id of the item that holds it, if any.
func (d *Draft) AddCall(call model.Call, itemID string) {
	d.calls = append(d.calls, model.Call{ID: clip.Valid(call.ID), Name: clip.Valid(call.Name), Args: clip.Valid(call.Args)})
	d.Kept.Parts, d.inText = append(d.Kept.Parts, Part{Call: true, ID: itemID}), false
}

func (d *Draft) show(delta model.Delta) {
	if d.shown = true; d.onDelta != nil {
		d.onDelta(delta)
	}
}

// readMarkup finishes what the server's parser left undone, and shows the text that was held back.
func (d *Draft) readMarkup(res *model.Response, req model.Request) {
	shown := res.Text[:d.shownTo]
	res.Text, res.Calls = markup.Read(res.Text, res.Calls, req)
	if rest, continues := strings.CutPrefix(res.Text, shown); continues && rest != "" {
		d.show(model.Delta{Text: rest})
	}
}

func (d *Draft) response(req model.Request, format, origin string) model.Response {
	res, kept := model.Response{Text: d.text.String(), Calls: d.calls, Usage: d.Usage, Cut: d.Cut, Declined: d.Declined}, d.Kept
	if d.open {
		d.readMarkup(&res, req)
		res.Truncated = wasTruncated(req, d.Usage.Input)
	}
	// Reasoning that led to nothing is refused when it comes back.
	for len(kept.Parts) > 0 && kept.Parts[len(kept.Parts)-1].signed() {
		kept.Parts = kept.Parts[:len(kept.Parts)-1]
	}
	if !slices.ContainsFunc(kept.Parts, func(p Part) bool { return p.signed() || p.Phase != "" }) {
		kept.Parts = nil
	}
	if kept.Fresh || kept.Reasoning != nil || kept.Think != "" || kept.ExtraContent != nil || kept.Details != nil || kept.Parts != nil {
		kept.Origin = origin
		res.Opaque = &model.Opaque{Format: format, Data: Marshal(kept)}
	}
	return res
}
