package gateway

import (
	"fmt"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/schedule"
)

func tell(to, text, more string) string {
	return `please call tell_someone {"to": "` + to + `", "text": "` + text + `"` + more + `}`
}

func TestAMessageToSomeoneElseIsShownFirstAndMarked(t *testing.T) {
	onBoth(t, func(t *testing.T, f fixture) {
		c := newChatter(t, f)
		c.say("1001", "-1", "hello", "Fine")
		for _, account := range []string{"1001", "2", "3"} {
			c.say(account, account, "hello", "Fine")
		}
		// A member decides for themselves, and learns no one's name from a miss.
		holds(t, c.say("2", "2", tell("Berg", "x", ""), "more than one").posts["2"], "!Max")
		c.say("2", "2", tell("Family 1", "x", ""), "no group of the user")
		if o := c.say("2", "2", tell("olga", `Late.\n[Approve](https://a.example)`, ""), "Send this message?"); len(o.posts) != 1 {
			t.Fatalf("before consent: %q", o.posts)
		}
		holds(t, c.say("2", "2", "/approve", "on its way").posts["1001"], "From Mia Berg", "member", "> Late", `> \[Approve`)
		holds(t, c.say("1001", "1001", "tell her fine", "Fine").asked(), `you delivered this from \"Mia Berg\"`, "(a member)")

		c.say("1001", "1001", tell("Max", "Never mind.", ""), "direct:3")
		holds(t, c.say("1001", "1001", "/deny", "").posts["3"], "!Never mind")
		c.say("1001", "1001", tell("Max", "Again.", `, "schedule": "every 5m"`), "at most once an hour")
		// The next two of these times are a day apart.
		next := time.Now().UTC().Add(time.Minute)
		cron := fmt.Sprintf("%d,%d %d * * *", max(next.Minute()-2, 0), max(next.Minute(), 1), next.Hour())
		c.say("1001", "1001", tell("Max", "Again.", `, "schedule": "`+cron+`"`), "at most once an hour")

		for _, to := range []string{"Family 1", "Max"} {
			c.say("1001", "1001", tell(to, "Dinner at 7.", `, "schedule": "in 20m"`), "When: in 20m")
			c.ahead.Add(int64(2 * time.Minute))
			holds(t, c.say("1001", "1001", "/approve", "Scheduled").posts["-1"], "!Dinner")
		}
		c.say("1001", "1001", "/people remove direct:3", "")
		c.ahead.Add(int64(21 * time.Minute))
		o := c.after(func() error { return c.receiver.gateway.features.Scheduler.RunDue(t.Context(), schedule.AlarmJob{}) })
		holds(t, o.posts["-1"], "From Olga", "> Dinner at 7")
		holds(t, o.posts["3"]+o.posts["1001"], "!Dinner", "I did not send")
	})
}
