package harness

import (
	"fmt"
	"slices"

	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	// Texts up to these sizes are not worth clearing.
	smallResult    = 200
	smallArguments = 2_000
)

// view is a transcript with its marks applied. Its entries keep their positions.
type view struct {
	entries history
	// summary is the position of the latest one, or -1, and start that of the
	// first entry which it does not stand for.
	summary, start int
}

// view applies h's marks, and then more that are only being weighed.
func (h history) view(more ...Entry) view {
	v := view{entries: slices.Concat(h, more), summary: -1}
	for i, e := range v.entries {
		if e.Mark == nil {
			continue
		}
		end := max(0, i-e.Mark.Keep)
		switch {
		case e.Kind == SummaryEntry:
			v.summary, v.start = i, end
		case e.Mark.Part == OneEntry && end > 0:
			v.entries[end-1].blank()
		default:
			for j := range end {
				v.entries[j].setAside(*e.Mark)
			}
		}
	}
	return v
}

// positions returns where the entries that the model sees are, in the order in
// which it sees them.
func (v view) positions() (positions []int) {
	if v.summary >= 0 {
		positions = append(positions, v.summary)
	}
	for i := v.start; i < len(v.entries); i++ {
		switch e := v.entries[i]; e.Kind {
		case UserEntry, AssistantEntry, ResultEntry:
			positions = append(positions, i)
		case HookEntry:
			if e.CallID == "" && e.Text != "" {
				positions = append(positions, i)
			}
		case NoticeEntry:
			if e.Ending != Compacted {
				positions = append(positions, i)
			}
		}
	}
	return positions
}

func (v view) any(has func(Entry) bool) bool {
	return slices.ContainsFunc(v.positions(), func(i int) bool { return has(v.entries[i]) })
}

func (e *Entry) setAside(m Mark) {
	switch m.Part {
	case Reasoning:
		e.Opaque = nil
	case Pictures:
		e.dropImages(unseen)
	case OldPictures:
		e.dropImages(notResent)
	case LongTexts:
		e.Text, e.Preface = bothEnds(e.Text, m.Clip), bothEnds(e.Preface, m.Clip)
		e.dropArguments(m.Clip)
		if e.Kind == SummaryEntry {
			e.changeMark(func(own *Mark) { own.Task = bothEnds(own.Task, m.Clip) })
		}
	case ToolWork:
		if m.Clip == 0 {
			e.dropImages(unseen)
		}
		e.dropArguments(max(m.Clip, smallArguments))
		if e.Kind == ResultEntry && m.Clip > 0 {
			e.Text = bothEnds(e.Text, m.Clip)
		} else if e.Kind == ResultEntry && len(e.Text) > max(m.Spare, smallResult) {
			e.Text = "[This old result was cleared to save space.]"
		}
	}
}

// blank leaves only what keeps calls and results paired.
func (e *Entry) blank() {
	e.Text, e.Preface, e.Images, e.Opaque = "[Set aside: what stood here was refused.]", "", nil, nil
	e.dropArguments(0)
	if e.Kind == SummaryEntry {
		e.changeMark(func(own *Mark) { own.Task = "" })
	}
}

func (e *Entry) dropImages(note func(path string) string) {
	for _, path := range e.Images {
		e.Text += note(path)
	}
	e.Images = nil
}

func (e *Entry) dropArguments(over int) {
	for i, call := range e.Calls {
		if len(call.Args) > over {
			e.Calls = slices.Clone(e.Calls)
			e.Calls[i].Args = `{"note":"these arguments are no longer shown"}`
		}
	}
}

// bothEnds cuts the middle out of a text of more than about n bytes.
func bothEnds(text string, n int) string {
	if len(text) <= n+smallResult {
		return text
	}
	return fmt.Sprintf("%s\n[… %d bytes left out to save space …]\n%s", clip.Head(text, n/2), len(text)-n, clip.Tail(text, n/2))
}
