package openclawimport

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/memory"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/schedule"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/openclaw"
)

// Records settles who the owner is, and gives them the notes and the schedules. It takes nothing twice, even if that has been deleted since.
func (m *Importer) Records(tx *store.Tx, memories *memory.Service) error {
	directory := memories.People
	owner, err := m.settleOwner(tx, directory)
	count := 0
	for _, agent := range m.From.Agents {
		if persona, ok := m.personas[agent.ID]; ok && err == nil {
			own := memories.Of(tx, owner)
			own.Holder, own.Batch = store.WithPersona(owner.ID, persona), "import"
			var added int
			added, err = m.importNotes(own, agent)
			count += added
		}
	}
	if err != nil {
		return err
	}
	m.say("Notes: %d. They are the owner's alone.", count)
	count = 0
	for _, job := range m.From.Jobs(tx.Now().In(directory.Location(owner))) {
		added, err := m.importJob(tx, directory, owner, job)
		switch {
		case errors.As(err, new(people.Refusal)):
			m.leave("the job %s: %v", job.Name, err)
		case err != nil:
			return err
		case added:
			count++
		}
	}
	m.say("Schedules: %d. They report to the owner, and ask before they change anything.", count)
	return nil
}

// settleOwner lets OpenClaw's owner be this one's, unless that has a chat account already.
func (m *Importer) settleOwner(tx *store.Tx, directory people.Directory) (store.Person, error) {
	owner, err := directory.Owner(tx)
	accounts, accountsErr := tx.Accounts(owner.ID)
	switch err := cmp.Or(err, accountsErr); {
	case err != nil || len(accounts) > 0:
		return owner, err
	case m.owner == "" || !m.set("the owner", map[string]string{"owner": m.owner}):
		m.say("There is no owner in any chat app yet: send the bot the gateway's one-time code.")
		return owner, nil
	}
	m.say("The owner is %s. Other senders are members, whose commands the owner decides. /link joins your other accounts.", m.owner)
	if directory.Config, err = m.Workspace.Config(); err == nil {
		_, err = directory.SettleOwner(tx)
	}
	return owner, err
}

// once runs add unless it has succeeded for the same thing before.
func once(tx *store.Tx, thing string, add func() error) (added bool, _ error) {
	mark := fmt.Sprintf("openclaw %x", sha256.Sum256([]byte(thing)))
	if seen, err := tx.ChannelNote("import", mark); seen != "" || err != nil {
		return false, err
	}
	if err := add(); err != nil {
		return false, err
	}
	return true, tx.SetChannelNote("import", mark, "yes")
}

func (m *Importer) importNotes(own memory.Memory, agent openclaw.Agent) (count int, _ error) {
	for _, n := range m.From.Notes(agent) {
		added, err := once(own.Tx, fmt.Sprintf("%q %q %q", agent.ID, n.Title, n.Text), func() error {
			_, err := own.Save(n.Note, 0)
			return err
		})
		switch {
		case errors.As(err, new(people.Refusal)):
			m.leave("a note of %s, under %q: %v", n.File, n.Title, err)
		case err != nil:
			return count, err
		case added:
			count++
		}
	}
	return count, nil
}

func (m *Importer) importJob(tx *store.Tx, directory people.Directory, owner store.Person, job openclaw.Job) (bool, error) {
	persona, known := m.personas[job.Agent]
	if !known && job.Agent != "" {
		return false, people.Refusal("its agent is not brought over")
	}
	to, err := directory.Reach(tx, owner)
	if err != nil {
		return false, err
	}
	route := store.DefaultRoute(owner.ID, to, false, directory.Config.SessionRouting == "person")
	route.Name, route.Persona = store.WithPersona(route.Name, persona), persona
	c, err := tx.ConversationAt(route, store.Target{To: to})
	if err != nil {
		return false, err
	}
	return once(tx, "job "+job.ID, func() error {
		list := schedule.List{Tx: tx, Person: owner, Scope: store.WithPersona("", persona)}
		// OpenClaw lets jobs share a name.
		all, err := list.All()
		for n, name := 2, job.Name; slices.ContainsFunc(all, func(s schedule.Schedule) bool { return strings.EqualFold(s.Name, job.Name) }); n++ {
			job.Name = fmt.Sprint(name, " ", n)
		}
		if _, owners, _ := strings.Cut(m.owner, ":"); job.Recipient != "" && !strings.HasSuffix(job.Recipient, cmp.Or(owners, to.User, to.Chat)) {
			m.say("The job %s reported to %s, and now reports to the owner.", job.Name, job.Recipient)
		}
		return cmp.Or(err, list.Save(schedule.Schedule{Job: job.Job, Conversation: c.ID, Target: store.Target{To: to}}))
	})
}
