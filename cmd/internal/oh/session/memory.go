package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/cmd/internal/oh/projectmemory"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/memory/notes"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

const memoryTimeout = 2 * time.Minute

func memoryCommands() []handler {
	return []handler{
		slash.Handle(manageMemory, slash.Command{Name: "memory", Usage: "[search|show|add|edit|remove|team|extract|validate …]", Description: "List, search and correct the project's memory"}),
		slash.Handle(dream, slash.Command{Name: "dream", Usage: "[preview|apply|diff|rollback|status]", Description: "Merge and tidy the project's memory"}),
	}
}

// askModel makes a model call for extraction or consolidation, and adds it to the session's cost.
func (s *Session) askModel(ctx context.Context, request model.Request) (model.Response, error) {
	agent, _, err := s.current().agent()
	if err != nil {
		return model.Response{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, memoryTimeout)
	defer cancel()
	reply, err := agent.Model.Stream(ctx, request, nil)
	if failure, ok := errors.AsType[*model.Error](err); ok {
		return reply, errors.New(failure.Advice)
	} else if err == nil {
		info := agent.Model.Info()
		meter{s}.Spent(info.Spend("memory", reply.Usage))
		err = s.saveState()
	}
	return reply, err
}

// userTexts returns what the user themselves wrote.
func (s *Session) userTexts(entries []harness.Entry) (said []string) {
	for _, e := range entries {
		if e.Kind == harness.UserEntry && e.From == "" && !e.Outside {
			said = append(said, s.runtime.Secrets.Remove(e.Text))
		}
	}
	return said
}

// startMemoryJobs extracts and consolidates after a turn, as far as the settings ask. mu is held.
func (s *Session) startMemoryJobs(turn []harness.Entry) {
	loaded, err := s.runtime.Settings()
	if err != nil || !loaded.Memory().Enabled || len(turn) == 0 || turn[len(turn)-1].Ending != harness.Answered {
		return
	}
	config, memory, said, first := loaded.Memory(), s.runtime.memory, s.userTexts(turn), s.memoryJobs == 0
	savedItself := slices.ContainsFunc(turn, func(e harness.Entry) bool {
		return slices.ContainsFunc(e.Calls, func(c model.Call) bool { return c.Name == projectmemory.SaveTool })
	})
	tell := func(what string, changes projectmemory.Changes, err error) {
		if err != nil && s.ctx.Err() == nil {
			s.note(what + " failed: " + md.Text(err.Error()))
		} else if changes.Diff() != "" {
			s.note(what + " changed the memory:\n\n" + md.Block("diff", changes.Diff()))
		}
	}
	s.memoryJobs++
	s.workers.Go(func() {
		if config.Extract && len(said) > 0 && !savedItself {
			changes, err := memory.Extract(s.ctx, s.askModel, said, config.MaxExtracted)
			tell("Extraction", changes, err)
		}
		// ChangedSince counts this session too, hence "more than".
		if _, last := memory.Last(); config.Dream && first && time.Since(last) >= config.DreamAfter && s.runtime.Store.ChangedSince(last) > config.DreamSessions {
			changes, err := memory.Consolidation(s.ctx, s.askModel)
			changes, doneErr := memory.Consolidate(changes) // A failure counts as a run, so it is not tried after every turn.
			tell("Consolidation", changes, cmp.Or(err, doneErr))
		}
		s.locked(func() {
			s.memoryJobs--
			s.changed.Broadcast()
		})
	})
}

func listEntries(entries []projectmemory.Entry) string {
	var lines []string
	for _, e := range entries {
		lines = append(lines, fmt.Sprintf("%s (%s): %s", md.Code(e.Stem()), e.Scope, md.Text(clip.Line(e.Text, 100))))
	}
	return list(lines, "There are no entries.")
}

func showChanges(c projectmemory.Changes, err error) (string, error) {
	if c.Diff() == "" {
		return "There are no changes.", err
	}
	return md.Block("diff", c.Diff()), err
}

func manageMemory(o *invocation) (string, error) {
	m := o.runtime.memory
	name, text, both := strings.Cut(o.Rest, "::")
	name, text = strings.TrimSpace(name), strings.TrimSpace(text)
	entries, problems := m.Entries()
	switch o.Verb {
	case "", "list":
		return listEntries(entries), nil
	case "search":
		return listEntries(m.Search(o.Rest, 10)), nil
	case "validate":
		return list(escapeAll(problems), "Every file can be read."), nil
	case "show":
		e, err := m.Find(name)
		return md.Code(e.Path) + "\n\n" + md.Lines(e.Text), err
	case "remove":
		_, err := m.Remove(name)
		return "Removed.", err
	case "team":
		if name == "" || name == "list" {
			return listEntries(slices.DeleteFunc(entries, func(e projectmemory.Entry) bool { return e.Scope != projectmemory.Team })), nil
		}
		e, err := m.Share(name)
		return "Moved to " + md.Code(e.Path) + ". Commit it to share it.", err
	case "extract":
		said := o.userTexts(o.t.history())
		if len(said) == 0 {
			return "", errors.New("you have said nothing to extract from")
		}
		return showChanges(m.Extract(o.ctx, o.askModel, said, o.settings.Memory().MaxExtracted))
	case "edit":
		if !both {
			return "", errors.New("usage: `/memory edit NAME :: TEXT`")
		}
		_, err := m.Change(name, func(e *projectmemory.Entry) { e.Text = o.runtime.Secrets.Remove(text) })
		return "Saved.", err
	case "add":
		n := notes.Note{}
		if scope, rest := slash.CutWord(name); strings.HasPrefix(scope, "--") {
			n.Scope, name = scope[2:], rest
		}
		if n.Text = o.runtime.Secrets.Remove(name); both {
			n.Title, n.Text = n.Text, o.runtime.Secrets.Remove(text)
		}
		e, err := m.Add(n)
		return "Saved as " + md.Code(e.Stem()) + ".", err
	}
	return "", o.Misuse()
}

// dream needs no lock for the proposal: nothing else uses it, and commands run one at a time.
func dream(o *invocation) (string, error) {
	m := o.runtime.memory
	last, at := m.Last()
	switch o.Verb {
	case "status":
		if at.IsZero() {
			return "The memory has never been consolidated.", nil
		}
		return "The memory was last consolidated on " + at.Format("2006-01-02 15:04") + ".", nil
	case "diff":
		return showChanges(last, nil)
	case "rollback":
		return showChanges(m.Rollback())
	case "apply":
		proposal := o.proposal
		if o.proposal = nil; proposal == nil {
			return "", errors.New("there is nothing to apply; type `/dream preview` first")
		}
		return showChanges(m.Consolidate(*proposal))
	case "", "run", "now", "preview":
		changes, err := m.Consolidation(o.ctx, o.askModel)
		if err != nil {
			return "", err
		}
		if o.Verb != "preview" {
			return showChanges(m.Consolidate(changes))
		}
		o.proposal = &changes
		return showChanges(changes, nil)
	}
	return "", o.Misuse()
}
