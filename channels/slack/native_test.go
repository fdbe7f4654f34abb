package slack

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
)

// asked has alice mention the bot in a new group, and returns the thread of the answer.
func (f *fixture) asked() chattest.Place {
	thread := f.slack.Group()
	thread.Thread = f.mention(thread, "tell me")
	f.heard()
	return thread
}

func (f *fixture) soFar(to chattest.Place, markdown string) channels.Outgoing {
	m := f.outgoing(to, markdown+" …")
	m.Preview, m.SoFar = true, markdown
	return m
}

func (f *fixture) wantShown(in chattest.Place, want string) {
	f.t.Helper()
	if shown := f.slack.Messages(in); len(shown) != 1 || shown[0].Text != want || shown[0].Notifies {
		f.t.Errorf("want only %q\n%v", want, f.slack)
	}
}

func TestAReplyInAThreadStreamsAndEndsAsItsAnswer(t *testing.T) {
	for name, tc := range map[string]struct {
		upset   func(*fixture)
		more    string
		appends int
	}{
		"plainly":         {func(*fixture) {}, ", then walk", 2},
		"refused":         {func(f *fixture) { f.slack.Refuse("chat.appendStream", "internal_error") }, ", then walk", 1},
		"answer lost":     {func(f *fixture) { f.slack.LoseAnswer("the bus") }, ", then walk", 1},
		"after a restart": {func(f *fixture) { f.configure(func(*Config) {}) }, ", then walk", 0},
		"expired":         {func(*fixture) { pass(10 * time.Minute) }, ", then walk", 1},
		"with a mention":  {func(*fixture) {}, " <!channel>", 1},
		"with a link":     {func(*fixture) {}, " to a.test/secret", 1},
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(t *testing.T, f *fixture) {
				f.start()
				thread := f.asked()
				id := f.mustSend(f.soFar(thread, "Take"))
				f.wantShown(thread, "Take")
				tc.upset(f)
				_ = f.Edit(t.Context(), id, f.soFar(thread, "Take the bus"))
				must(t, f.Edit(t.Context(), id, f.soFar(thread, "Take the bus"+tc.more)))
				if got := strings.TrimSuffix(f.slack.Messages(thread)[0].Text, " …"); got != "Take the bus"+tc.more {
					t.Errorf("the preview is %q", got)
				}
				must(t, f.Edit(t.Context(), id, f.outgoing(thread, "Take the **tram**.")))
				f.wantShown(thread, "Take the tram.")
				if got := len(f.slack.Calls("chat.appendStream")); got != tc.appends {
					t.Errorf("%d additions, want %d", got, tc.appends)
				}
			})
		})
	}
}

func TestWithoutAStreamAPreviewIsPosted(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		f.slack.Refuse("chat.startStream", "channel_type_not_supported")
		for _, to := range []chattest.Place{f.asked(), f.dm} {
			f.mustSend(f.soFar(to, "Take"))
			f.wantShown(to, "Take …")
		}
	})
}

func TestAPreviews429HoldsUpNoAnswer(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		id := f.mustSend(f.soFar(f.dm, "Take"))
		f.slack.Refuse("chat.update", "ratelimited", "ratelimited")
		advice(t, f.Edit(t.Context(), id, f.soFar(f.dm, "Take the")))
		answer := f.outgoing(f.dm, "Take the bus.")
		if err := f.Edit(t.Context(), id, answer); !errors.Is(err, channels.ErrGone) {
			t.Fatalf("the edit gave %v", err)
		}
		f.mustSend(answer)
		f.wantShown(f.dm, "Take the bus.")
	})
}

func TestATableGoesInAMarkdownBlockUnlessThatIsRefused(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		const source = "Costs:\n\n| Day | Cost |\n|---|--:|\n| ![Mon](https://a.test/(1)) | <!here> a\\|b |\n| **Tue** | `x_y` |\n\nThat is all."
		f.mustSend(f.outgoing(f.dm, source))
		f.wantShown(f.dm, "Costs:\n| Day | Cost |\n|---|--:|\n| [Mon](https://a.test/%281%29) | <\u200b\\!here> a\\|b |\n| **Tue** | `x_y` |\n\nThat is all.")
		f.slack.Refuse("chat.postMessage", "invalid_blocks")
		f.mustSend(f.outgoing(f.dm, source))
		if text := f.slack.Messages(f.dm)[1].Text; !strings.Contains(text, "-+-") {
			t.Errorf("got %q", text)
		}
	})
}

func TestWorkShowsAsAStatusOrElseAnEmojiUntilItEnds(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		f.say(f.dm, "hello")
		f.slack.Refuse("assistant.threads.setStatus", "", "", "", "no_permission")
		for _, tc := range []struct {
			in   chattest.Place
			want string
		}{{f.asked(), "is thinking…"}, {f.dm, "eyes"}, {f.asked(), "eyes"}} {
			for range 2 {
				must(t, f.Typing(t.Context(), at(tc.in)))
				must(t, f.Typing(t.Context(), at(tc.in)))
				if got := f.slack.Signs(tc.in); !slices.Equal(got, []string{tc.want}) {
					t.Errorf("the signs are %q, want %q", got, tc.want)
				}
				f.mustSend(f.outgoing(tc.in, "one moment"))
			}
			must(t, f.StopTyping(t.Context(), at(tc.in)))
			if got := f.slack.Signs(tc.in); got != nil {
				t.Errorf("%q is left", got)
			}
		}
	})
}

func TestAnAppThatCannotSeeReactionsGetsAdvice(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		for _, lacks := range []bool{false, true} {
			_, err := f.Check(t.Context())
			if must(t, err); strings.Contains(f.Advice(), "reactions:read") != lacks {
				t.Errorf("the advice is %q", f.Advice())
			}
			f.slack.Revoke("reactions:read")
		}
	})
}
