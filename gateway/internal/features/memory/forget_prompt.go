package memory

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// /forget has three steps. A job finds the matches and asks, since reading the files may
// take long. The answer erases them. A second job scrubs the database, and says that it is done.

// forgetButton starts the data of the prompt's buttons: the conversation, the request's token and the answer follow.
const forgetButton = "forget"

// The answers to the prompt, on its buttons and after /forget.
const (
	confirm = "confirm"
	cancel  = "cancel"
)

// shownMatches is how many of each kind a prompt lists.
const shownMatches = 15

// Describe lists the matches under headings. block formats each list.
func (e *Erasure) Describe(l lang.Lang, block func(string) string) string {
	var files, parts []string
	for _, f := range e.files {
		if !f.isCopy {
			files = append(files, filepath.Base(f.Name))
		}
	}
	list := func(heading string, lines []string) {
		if len(lines) > shownMatches {
			lines = append(lines[:shownMatches:shownMatches], l.T("… and %d more", len(lines)-shownMatches))
		}
		if len(lines) > 0 {
			parts = append(parts, heading+"\n"+block(strings.Join(lines, "\n")))
		}
	}
	list(l.T("Notes, with their earlier versions: %d", len(e.notes)), e.notes)
	list(l.T("Turns of conversation, each as a whole: %d", len(e.turns)), e.turns)
	list(l.T("Other messages in this chat: %d", len(e.talk)), e.talk)
	list(l.T("Reminders, jobs and autopilot cards: %d", len(e.jobs)), e.jobs)
	list(l.T("Attachments and saved tool output: %d", len(files)), files)
	list(l.T("Lines about you: %d", len(e.lines)), e.lines)
	if e.mentions > 0 {
		parts = append(parts, l.T("Summaries and tool results that lose the lines with it: %d", e.mentions))
	}
	if e.busy {
		parts = append(parts, l.T("Work that is still under way mentions it too, and is not erased. Stop it, and then ask again."))
	}
	return cmp.Or(strings.Join(parts, "\n\n"), l.T("I found nothing."))
}

// OutOfReach names the copies that erasing does not reach.
func OutOfReach(l lang.Lang, onPostgres bool) string {
	text := l.T("I cannot erase it from backups, including the automatic ones in the workspace's backups folder, from files in working folders, " +
		"from the chat app's own history, or from what the model's provider keeps.")
	text += " " + l.T("Each group and each persona has its own memory, so send /forget there too. The Python version's old files stay as they are.")
	if onPostgres {
		text += " " + l.T("PostgreSQL also keeps old rows on its disk until it reuses the space.")
	}
	return text
}

// Forget serves /forget, and returns Markdown for a reply, if one is due now.
func (m Memory) Forget(what string, target store.Target) (string, error) {
	if answer := strings.ToLower(what); answer == confirm || answer == cancel {
		return m.answerForget("", answer)
	}
	if _, err := m.phrase(what); err != nil {
		return "", err
	}
	return "", m.requestForget(what, target)
}

// requestForget replaces any earlier request of the holder.
func (m Memory) requestForget(what string, target store.Target) error {
	err := m.changeState(func(state *State) error {
		earlier := state.Forget
		state.Forget = &forgetRequest{Token: rand.Text()[:12], Person: m.Person.ID, Words: what, Target: target}
		return m.closePrompt(earlier, m.lang().T("Nothing was erased."))
	})
	return cmp.Or(err, enqueue(m.Tx, m.Conversation, findJob, 0))
}

// closePrompt writes a verdict over the prompt's list of matches, in the chat and in the outbox.
func (m Memory) closePrompt(request *forgetRequest, verdict string) error {
	if request == nil || request.Prompt == 0 {
		return nil
	}
	message := store.OutboxMessage{Target: store.Target{To: request.Target.To}, Text: verdict, Silent: true}
	switch _, err := m.Tx.Delivery(request.Prompt); {
	case err == nil:
		message.Amends = request.Prompt
	case !errors.Is(err, sql.ErrNoRows): // Old messages are pruned.
		return err
	}
	if err := m.Tx.EraseDelivery(request.Prompt, request.Target); err != nil {
		return err
	}
	_, err := m.Outbox.Post(m.Tx, message)
	return err
}

// askToForget does the job that finds the matches.
func (w *worker) askToForget(ctx context.Context) error {
	var request *forgetRequest
	var search FileSearch
	err := w.update(ctx, func(m Memory) error {
		state, err := StateOf(m.Tx, m.Holder)
		if request = state.Forget; request == nil {
			return err
		}
		search, err = m.FileSearch(request.Words)
		return unlessRefusal(err) // Finding the matches gives the same refusal.
	})
	if err != nil || request == nil || request.Prompt != 0 || request.Person != w.person.ID {
		return err
	}
	files, err := search.Run(ctx)
	if err != nil {
		return err
	}
	return w.update(ctx, func(m Memory) error {
		e, findErr := m.FindErasure(request.Words, files)
		if err := unlessRefusal(findErr); err != nil {
			return err
		}
		return m.changeState(func(state *State) (err error) {
			switch {
			case state.Forget == nil || state.Forget.Token != request.Token || state.Forget.Prompt != 0:
				return nil
			case findErr != nil:
				state.Forget = nil
				return m.Outbox.Say(m.Tx, request.Target, md.Lines(findErr.Error()))
			case e.Empty():
				state.Forget = nil
				return m.Outbox.Say(m.Tx, request.Target, e.Describe(m.lang(), nil))
			}
			state.Forget.Shown, state.Forget.Files = e.fingerprint(), e.files
			state.Forget.Prompt, err = m.Outbox.Post(m.Tx, m.forgetPrompt(*request, e))
			return err
		})
	})
}

func (m Memory) forgetPrompt(request forgetRequest, e *Erasure) store.OutboxMessage {
	l, command := m.lang(), m.People.Config.Sign(request.Target.To.Channel)+"forget "
	data := fmt.Sprintf("%s:%d:%s:", forgetButton, m.Conversation.ID, request.Token)
	return store.OutboxMessage{
		Target: request.Target,
		Text: strings.Join([]string{
			l.T("**Erase all this for good?** To erase less, ask again with more words, or with a note's number."),
			e.Describe(l, func(lines string) string { return md.Block("", lines) }),
			l.T("Or type %s or %s.", md.Code(command+confirm), md.Code(command+cancel)),
		}, "\n\n"),
		Buttons: [][]channels.Button{{{Label: l.T("Erase"), Data: data + confirm}, {Label: l.T("Keep"), Data: data + cancel}}},
	}
}

func (m Memory) clickForget(data string) (string, error) {
	token, answer, _ := strings.Cut(data, ":")
	if token == "" || answer == "" {
		return m.lang().T("I do not know this request."), nil
	}
	reply, err := m.answerForget(token, answer)
	if refusal, ok := errors.AsType[people.Refusal](err); ok {
		return "", m.Outbox.Say(m.Tx, store.Target{To: m.Conversation.Target.To}, md.Lines(string(refusal)))
	}
	return reply, err
}

// answerForget settles the person's open request: the one with a token, if that is given.
func (m Memory) answerForget(token, answer string) (string, error) {
	l := m.lang()
	if _, err := LockIndex(m.Tx, m.Holder, NoteIndex); err != nil {
		return "", err
	}
	state, err := StateOf(m.Tx, m.Holder)
	request := state.Forget
	if request == nil || request.Prompt == 0 || request.Person != m.Person.ID || token != "" && token != request.Token {
		return l.T("No request to forget is waiting for your answer."), err
	}
	if answer != confirm {
		state.Forget = nil
		return "", cmp.Or(saveState(m.Tx, m.Holder, state), m.closePrompt(request, l.T("Nothing was erased.")))
	}
	var files []SavedFile
	for _, f := range request.Files {
		files = append(files, SavedFile{Dir: f.Dir, Name: f.Name, Matches: true})
	}
	e, err := m.FindErasure(request.Words, files)
	if err != nil {
		return "", err
	}
	// Consent holds only for what was shown.
	if e.fingerprint() != request.Shown {
		return l.T("The matches have changed, so I am asking again."), m.requestForget(request.Words, request.Target)
	}
	if err := e.Apply(); err != nil {
		return "", err
	}
	return "", cmp.Or(m.closePrompt(request, l.T("Erasing…")), enqueue(m.Tx, m.Conversation, scrubJob, 0))
}

// scrub does the job that ends an erasure.
func (w *worker) scrub(ctx context.Context) error {
	if err := w.DB.Scrub(ctx); err != nil {
		return err
	}
	return w.update(ctx, func(m Memory) error {
		return w.Outbox.Say(m.Tx, store.Target{To: m.Conversation.Target.To}, m.lang().T("Erased for good.")+" "+OutOfReach(m.lang(), w.DB.Shared()))
	})
}
