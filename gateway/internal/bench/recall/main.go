// Command recall measures the memory's search on conversations in LoCoMo's format:
//
//	go run ./gateway/internal/bench/recall FILE [POSTGRES_URL]
//
// It stores each conversation as one person's chat history, and prints the share
// of each question's evidence that a turn is told unasked, and that is among the ten
// messages that a search finds. A PostgreSQL database must be one that can be thrown away.
package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/memory"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/config"
)

type sample struct {
	Conversation map[string]json.RawMessage `json:"conversation"`
	Questions    []struct {
		Text     string   `json:"question"`
		Evidence []string `json:"evidence"`
		Category int      `json:"category"`
	} `json:"qa"`
}

type turn struct {
	ID      string `json:"dia_id"`
	Speaker string `json:"speaker"`
	Text    string `json:"text"`
	Caption string `json:"blip_caption"`
}

// adversarial questions have no answer in the conversation.
const adversarial = 5

var evidenceID = regexp.MustCompile(`D\d+:\d+`)

func main() {
	if len(os.Args) < 2 {
		log.Fatal("usage: recall FILE [POSTGRES_URL]")
	}
	if err := run(os.Args[1], append(os.Args, "")[2]); err != nil {
		log.Fatal(err)
	}
}

func run(path, url string) error {
	content, err := os.ReadFile(path)
	var samples []sample
	if err := cmp.Or(err, json.Unmarshal(content, &samples)); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "ohmo-recall-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	ctx, now := context.Background(), time.Now()
	db, err := store.Open(ctx, store.Options{URL: url, SQLitePath: filepath.Join(dir, "ohmo.db"), Now: func() time.Time { return now }, Log: slog.Default()})
	if err != nil {
		return err
	}
	defer db.Close()
	memories := &memory.Service{People: people.Directory{Config: &config.Config{Location: time.UTC}}}
	var sum shares
	for _, s := range samples {
		person := store.Person{ID: rand.Text()}
		documents, ids, err := s.history()
		if err != nil {
			return err
		}
		now = documents[len(documents)-1].At
		err = db.Update(ctx, func(tx *store.Tx) error {
			index, err := memory.LockIndex(tx, person.ID, memory.MessageIndex)
			if err != nil {
				return err
			}
			return index.Add(documents...)
		})
		if err != nil {
			return err
		}
		if err := s.ask(memories.Of(db.Read(ctx), person), documents, ids, &sum); err != nil {
			return err
		}
	}
	n := float64(sum.questions)
	fmt.Printf("database=%s questions=%d\ndelivered=%.3f\nrecall@10=%.3f\n", db.Kind(), sum.questions, sum.delivered/n, sum.found/n)
	return nil
}

func (s sample) history() (documents []*memory.Document, ids []string, err error) {
	for n := 1; s.Conversation[fmt.Sprint("session_", n)] != nil; n++ {
		var turns []turn
		var written string
		name := fmt.Sprint("session_", n)
		if err := errors.Join(json.Unmarshal(s.Conversation[name], &turns), json.Unmarshal(s.Conversation[name+"_date_time"], &written)); err != nil {
			return nil, nil, err
		}
		at, err := time.Parse("3:04 pm on 2 January, 2006", written)
		if err != nil {
			return nil, nil, err
		}
		for i, t := range turns {
			documents = append(documents, &memory.Document{Text: t.Text + "\n" + t.Caption, Speaker: t.Speaker, At: at, Opens: i == 0, Conversation: 1})
			ids = append(ids, t.ID)
		}
	}
	if len(documents) == 0 {
		return nil, nil, errors.New("a conversation has no sessions")
	}
	return documents, ids, nil
}

// shares adds up, over questions, the part of each one's evidence that came up.
type shares struct {
	questions        int
	delivered, found float64
}

func (s sample) ask(m memory.Memory, documents []*memory.Document, ids []string, sum *shares) error {
	for _, q := range s.Questions {
		evidence := slices.Compact(slices.Sorted(slices.Values(evidenceID.FindAllString(strings.Join(q.Evidence, " "), -1))))
		evidence = slices.DeleteFunc(evidence, func(id string) bool { return !slices.Contains(ids, id) })
		if q.Category == adversarial || len(evidence) == 0 {
			continue
		}
		// Each question opens a new conversation.
		m.Conversation = &store.Conversation{}
		message := harness.Entry{Text: q.Text}
		found, err := m.FindMessages(memory.Query{Text: q.Text, Limit: 10})
		if err := cmp.Or(err, m.Recall(&message, nil)); err != nil {
			return err
		}
		sum.questions++
		for _, id := range evidence {
			d := documents[slices.Index(ids, id)]
			if strings.Contains(message.Preface, memory.Quote(*d, q.Text, memory.LineLength)) {
				sum.delivered += 1 / float64(len(evidence))
			}
			if slices.ContainsFunc(found, func(f memory.Document) bool { return f.Number == d.Number }) {
				sum.found += 1 / float64(len(evidence))
			}
		}
	}
	return nil
}
