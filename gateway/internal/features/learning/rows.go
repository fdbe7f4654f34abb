package learning

import (
	"cmp"
	"crypto/rand"
	"errors"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/skills"
)

// State is how far a lesson has come.
type State string

// The states. Only lessons that are Kept outlive [offerLifetime].
const (
	Noted State = "noted"
	// Passed means that a model was asked, and nothing came of it.
	Passed   State = "passed"
	Offered  State = "offered"
	Declined State = "declined"
	Kept     State = "kept"
	Undone   State = "undone"
)

// Lesson is a procedure on its way to being a skill, or one version of that skill.
type Lesson struct {
	ID, Person, Persona string
	State               State
	ChangedAt           int64
	Record
}

// Record is the part of a lesson that is stored as JSON.
type Record struct {
	// Skill is set from the offer on. A kept one with no text stands for its removal.
	Skill skills.Learned `json:"skill,omitzero"`
	// Follows is the version that was the latest when the text was written, if any.
	Follows string `json:"follows,omitempty"`
	// The procedure is in this conversation's entries, from From and before Until.
	Conversation int64 `json:"conversation,omitempty"`
	From         int64 `json:"from,omitempty"`
	Until        int64 `json:"until,omitempty"`
	// AskedAt is when a model was asked, and OfferedAt when the person was.
	AskedAt   int64 `json:"asked_at,omitempty"`
	OfferedAt int64 `json:"offered_at,omitempty"`
	// Prompt is the message with the buttons, or 0 if it cannot be changed.
	Prompt int64 `json:"prompt,omitempty"`
}

func (l *Lesson) fields() []any {
	return []any{&l.ID, &l.Person, &l.Persona, &l.State, &l.ChangedAt, store.JSON(&l.Record)}
}

const selectLessons = `SELECT id, person_id, persona, state, changed_at, record FROM lessons WHERE `

// Of returns a person's lessons, oldest first.
func Of(tx *store.Tx, person string) ([]Lesson, error) {
	return store.All(tx, (*Lesson).fields, selectLessons+`person_id = $1 ORDER BY changed_at, id`, person)
}

// lock is [Of] for a change. It makes a person's changes wait for each other, on every replica.
func lock(tx *store.Tx, person string) (lessons, error) {
	if err := tx.Exec(`UPDATE lessons SET state = state WHERE person_id = $1`, person); err != nil {
		return nil, err
	}
	return Of(tx, person)
}

// lessons are one person's, oldest first.
type lessons []Lesson

func (all lessons) find(matches func(Lesson) bool) *Lesson {
	if i := slices.IndexFunc(all, matches); i >= 0 {
		return &all[i]
	}
	return nil
}

// versions returns those of a skill that are kept, oldest first.
func (all lessons) versions(persona, name string) lessons {
	return slices.DeleteFunc(slices.Clone(all), func(l Lesson) bool {
		return l.State != Kept || l.Persona != persona || !strings.EqualFold(l.Skill.Name, name)
	})
}

// latest is zero if there are none.
func (all lessons) latest() Lesson {
	if len(all) == 0 {
		return Lesson{}
	}
	return all[len(all)-1]
}

// move stores a lesson in a state, as later than all the others even if the clock has gone back.
func (all lessons) move(tx *store.Tx, l *Lesson, to State) error {
	l.ID, l.State, l.ChangedAt = cmp.Or(l.ID, rand.Text()), to, max(tx.NowMillis(), all.latest().ChangedAt+1)
	return save(tx, l)
}

func save(tx *store.Tx, l *Lesson) error {
	return tx.Exec(`INSERT INTO lessons (id, person_id, persona, state, changed_at, record) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (id) DO UPDATE SET state = excluded.state, changed_at = excluded.changed_at, record = excluded.record`,
		l.ID, l.Person, l.Persona, l.State, l.ChangedAt, store.JSON(&l.Record))
}

// InUse returns the latest version of each skill that a person has taught a persona.
func InUse(tx *store.Tx, person, persona string) (learned []skills.Learned, err error) {
	err = store.Each(tx, (*Lesson).fields, func(l Lesson) {
		learned = slices.DeleteFunc(learned, func(earlier skills.Learned) bool { return strings.EqualFold(earlier.Name, l.Skill.Name) })
		if l.Skill.Text != "" {
			learned = append(learned, l.Skill)
		}
	}, selectLessons+`person_id = $1 AND state = $2 AND persona = $3 ORDER BY changed_at, id`, person, Kept, persona)
	return learned, err
}

// Matching returns the lines of a person's lessons that match, and what erases them. A lesson goes whole if its name or description matches.
func Matching(tx *store.Tx, person, persona string, matches func(string) bool) (shown []string, erase func() error, err error) {
	all, err := lock(tx, person)
	var changed []Lesson
	for _, l := range all {
		if l.Persona != persona || l.Skill.Name == "" {
			continue
		}
		heading, lines := l.Skill.Name+": "+l.Skill.Description, strings.Split(l.Skill.Text, "\n")
		var found []string
		if matches(heading) {
			found = append(found, heading)
		}
		for _, line := range lines {
			if matches(line) {
				found = append(found, l.Skill.Name+": "+line)
			}
		}
		if len(found) == 0 {
			continue
		}
		shown = append(shown, slices.DeleteFunc(found, func(line string) bool { return slices.Contains(shown, line) })...)
		l.Skill.Text = strings.TrimSpace(strings.Join(slices.DeleteFunc(lines, matches), "\n"))
		if l.State != Kept || matches(heading) {
			l.State, l.Skill = Declined, skills.Learned{}
		}
		changed = append(changed, l)
	}
	return shown, func() (err error) {
		for _, l := range changed {
			err = errors.Join(err, save(tx, &l))
		}
		return err
	}, err
}
