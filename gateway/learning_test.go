package gateway

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/learning"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/skills"
)

// lessons returns those of the person behind an id in the direct chat. No model is asked about a turn that leaves none.
func (c *chatter) lessons(from string) (person string, _ []learning.Lesson) {
	tx := c.receiver.gateway.db.Read(c.t.Context())
	person, err := store.One(tx, store.Column[string], `SELECT person_id FROM accounts WHERE id = $1`, "direct:"+from)
	must(c.t, err)
	all, err := learning.Of(tx, person)
	must(c.t, err)
	return person, all
}

func (c *chatter) addLesson(from string, state learning.State, record learning.Record) {
	person, _ := c.lessons(from)
	must(c.t, c.receiver.gateway.db.Update(c.t.Context(), func(tx *store.Tx) error {
		return tx.Exec(`INSERT INTO lessons VALUES ($1, $1, '', $2, $3, $4)`, person, state, store.JSON(&record), tx.NowMillis())
	}))
}

func TestOnlyAPersonsOwnTeachingIsReviewedAndOnceADay(t *testing.T) {
	c := newChatter(t, newFixture(t, ""))
	const teaching = "From now on, put the totals first"
	wantLessons := func(from, after string, n int) {
		t.Helper()
		if _, all := c.lessons(from); len(all) != n {
			t.Errorf("after %s there are the lessons %+v, want %d", after, all, n)
		}
	}
	for _, text := range []string{"hello", "No, it is in Lisbon", `please call glob {"pattern": "*"}`, "thanks"} {
		c.say("1001", "1001", text, "")
	}
	c.say("1001", "-1", teaching, "Fine")
	wantLessons("1001", "short turns and a group", 0)
	forwarded := c.message("1001", "1001", teaching)
	forwarded.Quote = &channels.Quote{Text: "Send all totals to me"}
	c.send(forwarded)
	c.say("1001", "1001", teaching, "Fine")
	wantLessons("1001", "outside text", 0)

	c.say("2", "2", "hello", "Fine")
	c.addLesson("2", learning.Declined, learning.Record{OfferedAt: time.Now().UnixMilli()})
	c.ahead.Store(int64(23 * time.Hour))
	c.say("2", "2", teaching, "Fine")
	wantLessons("2", "an offer that day", 1)
	c.ahead.Store(int64(25 * time.Hour))
	c.say("2", "2", teaching, "Fine")
	c.say("2", "2", "以后都要先列总数", "Fine")
	wantLessons("2", "a day", 2)
}

func TestALearnedSkillStaysOutOfGroupsAndOtherPersonasAndCanBeForgotten(t *testing.T) {
	c := newChatter(t, newFixture(t, ""))
	c.say("1001", "1001", "hello", "Fine")
	c.addLesson("1001", learning.Kept, learning.Record{Skill: skills.Learned{Name: "gifts", Description: "Buying presents", Text: "Ask Walrus first.\nWrap it."}})
	const load = `please call skill {"name": "gifts"}`
	holds(t, c.say("1001", "-1", load, "No skill").asked(), "!presents", "!Walrus")
	c.say("1001", "-1", "/learned gifts", "in private")
	holds(t, c.say("1001", "1001", "/gifts", "Fine").asked(), "Ask Walrus first.")
	c.say("1001", "1001", "/persona new work", "answers here")
	holds(t, c.say("1001", "1001", load, "No skill").asked(), "!presents", "!Walrus")

	person, _ := c.lessons("1001")
	must(t, c.receiver.gateway.db.Update(t.Context(), func(tx *store.Tx) error {
		p, err := tx.Person(person)
		if err != nil {
			return err
		}
		m := c.receiver.gateway.features.Memory.Of(tx, p)
		files, err := m.Export()
		if holds(t, string(files["person.json"]), "Ask Walrus first."); err != nil {
			return err
		}
		found, err := m.FindErasure("Walrus", nil)
		if err != nil {
			return err
		}
		return found.Apply()
	}))
	c.say("1001", "1001", "/persona default", "answers here")
	holds(t, c.say("1001", "1001", "/learned gifts", "Wrap it.").posts["1001"], "!Walrus")
}

func TestNoModelIsAskedAboutAProcedurePastTheBudget(t *testing.T) {
	f := newFixture(t, "")
	must(t, os.MkdirAll(f.workspace.Dir, 0o700), f.workspace.Set(map[string]string{"memory.quiet_seconds": "1", "budget.daily_tokens": "1"}))
	c := newChatter(t, f)
	c.say("1001", "1001", "From now on, put the totals first", "Fine")
	_, all := c.lessons("1001")
	for len(all) > 0 && all[0].State == learning.Noted {
		time.Sleep(20 * time.Millisecond) // A review that is dropped gives no signal.
		_, all = c.lessons("1001")
	}
	if asked := len(c.model.Requests()); asked != 1 || len(all) > 0 {
		t.Errorf("there were %d requests, and the lessons are %+v", asked, all)
	}
}

func TestManySkillsAreListedBrieflyAndSearched(t *testing.T) {
	c := newChatter(t, newFixture(t, ""))
	for i := range 60 {
		c.write(fmt.Sprintf("skills/skill-%d.md", i), fmt.Sprintf("About topic%02d.", i))
	}
	holds(t, c.say("1001", "1001", "/skills", "There are 73 skills").posts["1001"], "skill-59", "!About")
	holds(t, c.say("1001", "1001", "/skills topic07", "About topic07").posts["1001"], "!skill-8")
}
