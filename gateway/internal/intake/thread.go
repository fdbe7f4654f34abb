package intake

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
)

const (
	maxThreadMessages = 50
	maxThreadBytes    = 24_000
	threadTimeout     = 20 * time.Second
)

// addThread quotes the messages of a thread that the conversation has not seen.
func (in *Intake) addThread(ctx context.Context, channel channels.Channel, at store.Target, entry *harness.Entry, known []harness.Entry) {
	reader, ok := channel.(channels.ThreadReader)
	if !ok {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, threadTimeout)
	defer cancel()
	quotes, err := reader.Thread(ctx, at.To, at.ReplyTo, maxThreadMessages)
	if err != nil {
		in.log.Warn("could not read a thread", "channel", channel.Name(), "error", err)
		entry.Preface += "\n[The earlier messages of this thread could not be read.]"
		return
	}
	var lines []string
	size := 0
	for _, q := range quotes {
		words := Mention(q.Text, q.Attachments)
		text := fmt.Sprintf("%q", words)
		seen := func(e harness.Entry) bool {
			return q.FromBot || strings.Contains(e.Preface, text) || e.Kind == harness.UserEntry && e.Text != "" && strings.HasSuffix(q.Text, e.Text)
		}
		if words == "" || slices.ContainsFunc(known, seen) {
			continue
		}
		lines = append(lines, Author(q)+": "+text)
		size += len(lines[len(lines)-1])
	}
	// The first message says what the thread is about, so the cut comes after it.
	for ; size > maxThreadBytes && len(lines) > 2; lines = slices.Delete(lines, 1, 2) {
		size -= len(lines[1])
	}
	if len(lines) > 0 {
		entry.Preface += "\n[Earlier in this thread:\n" + strings.Join(lines, "\n") + "]"
		entry.Outside = true
	}
}
