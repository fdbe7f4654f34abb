// Package intake fetches what a message only points to: its files, the words of
// its voice notes and the earlier messages of its thread. It runs within a turn,
// so nothing is fetched for a sender who is not admitted, and no ack waits for it.
package intake

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/speech"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// Intake downloads and transcribes what an accepted message refers to.
type Intake struct {
	channels map[string]channels.Channel
	log      *slog.Logger
	// long admits one long recording at a time, since each is held in memory.
	long chan struct{}
}

// New returns an Intake for channels, by their names.
func New(byName map[string]channels.Channel, log *slog.Logger) *Intake {
	return &Intake{byName, log, make(chan struct{}, 1)}
}

// Sender is what belongs to the person whose message is completed.
type Sender struct {
	// Dir takes their files, within Quota.
	Dir   string
	Quota agents.Quota
	// Work and Environ are the working folder and the environment of the programs that read their files.
	Work    string
	Environ []string
	// Transcriber is nil if there is none.
	Transcriber *settings.Endpoint
	Spent       func(model.Spend)
}

// ErrPassing means that an attachment cannot be had now, and probably can later.
var ErrPassing = errors.New("the service did not answer")

// Complete returns item with nothing left to fetch, and notices for its sender
// about what could not be had. It has no entries if nothing is left to answer.
// known is the conversation so far. Its only error is
// [ErrPassing], unless this is the last try.
func (in *Intake) Complete(ctx context.Context, item store.Item, from Sender, known []harness.Entry, lastTry bool) (_ store.Item, notices []string, _ error) {
	fetch, entry := item.Fetch, item.Entries[0]
	channel := in.channels[item.Target.To.Channel]
	if fetch.Thread {
		in.addThread(ctx, channel, item.Target, &entry, known)
	}
	// The folder is the same on every try, and differs from message to message.
	dir := filepath.Join(from.Dir, item.Target.To.Channel,
		time.UnixMilli(item.CreatedAt).UTC().Format("2006-01-02")+"-"+strconv.FormatInt(item.CreatedAt, 36)+strconv.FormatInt(item.ID, 36))
	worthAnswering := entry.Text != "" || len(fetch.Attachments) == 0 || item.Pace == store.Presses
	var taken, own []string
	for i, a := range slices.Concat(fetch.Attachments, fetch.Quoted) {
		// What came with a quotation is not the sender's own word, so it is told in the preface.
		label, into := "Attached", &entry.Text
		if i >= len(fetch.Attachments) {
			label, into = InQuote, &entry.Preface
		}
		name := safeName(a)
		if slices.Contains(taken, strings.ToLower(name)) {
			name = strconv.Itoa(i+1) + "-" + name
		}
		taken = append(taken, strings.ToLower(name))
		line, err := in.attach(ctx, channel, a, label, filepath.Join(dir, name), from, &entry)
		if errors.Is(err, ErrPassing) && !lastTry {
			return item, nil, err
		}
		if err == nil && label != InQuote && a.Kind != channels.VoiceNote {
			own = append(own, filepath.Join(dir, name))
		}
		if err != nil {
			line = fmt.Sprintf("[%s: %s. It could not be opened, and the user has been told.]", label, Describe(a))
			notices = append(notices, in.explain(lang.From(ctx), a, from.Quota, err))
		}
		*into, worthAnswering = strings.TrimSpace(*into+"\n"+clip.Valid(line)), worthAnswering || err == nil
	}
	item.Documents = readDocuments(ctx, from, own)
	if item.Fetch, item.Entries = nil, []harness.Entry{entry}; !worthAnswering {
		item.Entries = nil
	}
	return item, slices.Compact(notices), nil
}

// attach saves one attachment, and returns the line that tells the model of it.
func (in *Intake) attach(ctx context.Context, channel channels.Channel, a channels.Attachment, label, path string, from Sender, entry *harness.Entry) (string, error) {
	if a.Kind == channels.VoiceNote && from.Transcriber == nil {
		return "", errNoTranscriber
	}
	if err := from.Quota.Check(max(1, a.Size)); err != nil {
		return "", err
	}
	saved, err := download(ctx, channel, a, path)
	if err != nil {
		return "", err
	}
	// The size may not have been known, and other downloads may have taken the room.
	if err := from.Quota.Check(0); err != nil {
		return "", errors.Join(err, os.Remove(saved.path))
	}
	if a.Kind == channels.VoiceNote {
		words, err := in.transcribe(ctx, from, saved.path)
		if label == InQuote {
			return fmt.Sprintf("[%s: a voice note, transcribed: %q]", label, words), err
		}
		return voiceNoteLabel + saved.path + ", transcribed:] " + words, err
	}
	line := fmt.Sprintf("%s: %s, saved as %s", label, Describe(a), saved.path)
	if saved.isImage {
		if scaled, err := scaledCopy(ctx, saved.path); err != nil {
			line += fmt.Sprintf(". You cannot see it, so tell the user why: %v", err)
		} else {
			entry.Images = append(entry.Images, scaled)
		}
	}
	return "[" + line + "]", nil
}

func (in *Intake) explain(l lang.Lang, a channels.Attachment, quota agents.Quota, err error) string {
	name := l.T("your attachment")
	if a.Name != "" {
		name = md.Code(clip.Line(a.Name, 100))
	}
	in.log.Info("an attachment was left out", "kind", a.Kind, "error", err)
	switch {
	case errors.Is(err, errNoTranscriber):
		return l.T("I cannot listen to voice notes yet. To set that up, the owner runs `ohmo config set transcription.api_key KEY` " +
			"(and sets `transcription.base_url` for a service other than OpenAI), then restarts me.")
	case errors.Is(err, errLongRecording):
		return l.T("I left out %s, since it is over my limit of %d MB.", name, speech.MaxRecordingBytes>>20)
	case errors.Is(err, errTranscription):
		return l.T("I could not transcribe your voice note. Please type it, or have the owner check `transcription` in gateway.json.")
	case errors.Is(err, agents.ErrOverQuota):
		return l.T("I left out %s, since your files here may take only %d MB. Ask me to delete some, or ask the owner to raise `member_quota_mb`.", name, quota.Bytes>>20)
	case errors.Is(err, errOverOurLimit):
		return l.T("I left out %s, since it is over my limit of %d MB.", name, agents.MaxFileBytes>>20)
	case errors.Is(err, channels.ErrTooLarge):
		return l.T("I left out %s, since it is over the limit that this app sets for bots.", name)
	}
	return l.T("I could not fetch %s. Please send it again.", name)
}
