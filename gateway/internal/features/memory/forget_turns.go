package memory

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// holders returns m's, and those that came with linked accounts, for as long as those are linked.
func (m Memory) holders() (holders []string, accounts []store.Account, err error) {
	accounts, err = m.Tx.Accounts(m.Holder)
	holders = []string{m.Holder}
	for _, a := range accounts {
		if a.Former != "" {
			holders = append(holders, a.Former)
		}
	}
	return holders, accounts, err
}

func (m Memory) conversationsOf(holders []string) (ids []int64, err error) {
	for _, holder := range holders {
		more, readErr := m.Tx.ConversationsOf(holder, "")
		ids, err = append(ids, more...), cmp.Or(err, readErr)
	}
	return ids, err
}

func (e *Erasure) findTurns() error {
	holders, accounts, err := e.m.holders()
	if err != nil {
		return err
	}
	for _, a := range accounts {
		e.queues[a.ID] = true
	}
	ids, err := e.m.conversationsOf(holders)
	for _, id := range ids {
		if err == nil {
			err = e.findIn(id)
		}
	}
	return err
}

func (e *Erasure) findIn(conversation int64) error {
	tx := e.m.Tx
	c, err := tx.Conversation(conversation)
	if err != nil {
		return err
	}
	e.queues[store.SendQueueOf(c.Target.To)] = true
	var turn []store.Stored
	for from := int64(1); from < c.NextSeq; from += indexBatch {
		entries, err := tx.StoredEntries(c.ID, from, indexBatch)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if turn = append(turn, entry); entry.Ending != "" || entry.Kind == harness.SummaryEntry && entry.Copied {
				e.findInTurn(c.ID, turn)
				turn = nil
			}
		}
	}
	if c.State == store.Idle {
		e.findInTurn(c.ID, turn) // A summary may stand after the last turn.
	} else {
		e.busy = e.busy || slices.ContainsFunc(turn, func(s store.Stored) bool { return e.spokenIn(c.ID, s) || e.matches(s.Text) })
	}
	e.steps = append(e.steps, func() error {
		return errors.Join(tx.EraseTraces(c, e.matchesJSON), tx.EraseTitles(c, func(title string) bool { return e.titles[title] }))
	})
	prompts, err := tx.PromptsOf(c.ID)
	for _, id := range prompts {
		e.prompts[id] = true
	}
	return err
}

// quotesTitle finds the answers of /resume. A title that is not cut short is too likely to stand in a text by chance.
func (e *Erasure) quotesTitle(text string) bool {
	for title := range e.titles {
		if start, cut := strings.CutSuffix(title, "…"); cut && start != "" && strings.Contains(text, md.Text(title)) {
			return true
		}
	}
	return false
}

// matchesJSON also looks into a text that is JSON, where "\nSam" or "\u5f20" would hide a word.
func (e *Erasure) matchesJSON(text string) bool {
	var decoded any
	return e.matches(text) || json.Unmarshal([]byte(text), &decoded) == nil && e.matches(fmt.Sprint(decoded))
}

// spokenIn reports whether an entry takes its whole turn with it.
func (e *Erasure) spokenIn(conversation int64, s store.Stored) bool {
	spoken := s.Kind == harness.UserEntry || s.Kind == harness.AssistantEntry
	return spoken && (e.sources[[2]int64{conversation, s.Seq}] || e.matches(s.Text)) || e.matchesJSON(s.Args) ||
		slices.ContainsFunc(s.Calls, func(c model.Call) bool { return e.matchesJSON(c.Args) })
}

// findInTurn keeps the entries, so that calls and results stay paired and marks keep their places.
func (e *Erasure) findInTurn(conversation int64, turn []store.Stored) {
	i := slices.IndexFunc(turn, func(s store.Stored) bool { return e.spokenIn(conversation, s) })
	whole := i >= 0
	if whole && !turn[0].Copied {
		day := time.UnixMilli(turn[i].CreatedAt).In(e.m.now().Location()).Format(time.DateOnly)
		e.turns = append(e.turns, day+" "+clip.Line(cmp.Or(turn[i].Text, turn[0].Text), matchLength))
	}
	for _, s := range turn {
		switch {
		case whole && s.Kind != harness.SummaryEntry:
			e.said[s.Text], e.erased[[2]int64{conversation, s.Seq}] = true, true
			named := &e.output
			if s.Kind == harness.UserEntry {
				named, e.titles[store.TitleOf(s.Entry)] = &e.sent, true
			}
			if key, ok := strings.CutPrefix(s.Message, people.Local.Channel+":"); ok {
				e.inConsole.Posts = append(e.inConsole.Posts, key)
			}
			fmt.Fprintln(named, s.Text, s.Images, cmp.Or(s.Edit, &harness.Edit{}).Original)
			blank(&s.Entry)
		case e.dropMatches(&s.Entry, whole):
			e.mentions++
		default:
			continue
		}
		e.steps = append(e.steps, func() error { return e.m.Tx.Rewrite(conversation, s) })
	}
}

// blank empties an entry of all but its place in its turn.
func blank(entry *harness.Entry) {
	entry.Preface, entry.Args, entry.Images, entry.Opaque, entry.Files, entry.Edit, entry.Switch = "", "", nil, nil, nil, nil, nil
	if entry.Receipt, entry.Pause = nil, nil; entry.Text != "" {
		entry.Text = forgotten
	}
	for i := range entry.Calls {
		entry.Calls[i].Args = "{}"
	}
	if entry.Mark != nil {
		entry.Mark.Task = ""
	}
}

// dropMatches takes what matches out of an entry that stays, and reports whether there was any.
func (e *Erasure) dropMatches(entry *harness.Entry, turnGoes bool) bool {
	text, preface := entry.Text, entry.Preface
	if entry.Text, entry.Preface = e.withoutMatches(text), e.withoutMatches(preface); entry.Text == "" && text != "" {
		entry.Text = forgotten
	}
	changed := entry.Text != text || entry.Preface != preface
	// This is the model's reasoning, as its provider sent it.
	if entry.Opaque != nil && e.matchesJSON(string(entry.Opaque.Data)) {
		entry.Opaque, changed = nil, true
	}
	if entry.Receipt != nil && e.matchesJSON(string(entry.Receipt)) {
		entry.Receipt, changed = nil, true
	}
	if p := entry.Pause; p != nil && e.matches(p.Question.Text+"\n"+strings.Join(p.Question.Choices, "\n")) {
		entry.Pause, changed = nil, true
	}
	if entry.Mark != nil && entry.Mark.Task != "" && (turnGoes || e.matches(entry.Mark.Task)) {
		entry.Mark.Task, changed = "", true
	}
	return changed
}
