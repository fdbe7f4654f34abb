package telegram

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/observertest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

const withTable = "**Ask** @someone\n\n| Day | Cost |\n|---|--:|\n| [Mon](https://a.test) | <b>3 |\n| Tue | |\n\n> so\n\n```go\nx\n```"

func TestATableGoesAsARichMessage(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		m := f.outgoing(team, withTable)
		f.mustSend(m)
		id := f.mustSend(f.outgoing(team, "so far"))
		must(t, f.Edit(t.Context(), id, m))
		must(t, f.Edit(t.Context(), id, m))
		for _, got := range f.tg.Messages(team) {
			if got.Text != "Ask @someone\nDay\tCost\nMon\t<b>3\nTue\t \nso\nx" || len(got.Mentions) > 0 {
				t.Errorf("got %q, which notifies %q", got.Text, got.Mentions)
			}
			for _, want := range []string{`"url":"https://a.test"`, `"align":"right"`, `"is_header":true`, `"type":"blockquote"`, `"language":"go"`} {
				if !strings.Contains(got.Rich, want) {
					t.Errorf("%s is missing from %s", want, got.Rich)
				}
			}
		}
	})
}

func TestATableThatCannotBeRichGoesInAFixedWidthFont(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.mustSend(f.outgoing(alice, strings.Repeat("|a", 21)+"\n"+strings.Repeat("|-", 21)))
		f.mustSend(f.outgoing(alice, "|a|\n|-|\n"+strings.Repeat("|b|\n", 500)))
		f.mustSend(f.outgoing(alice, "|a|\n|-|\n"+strings.Repeat("|"+strings.Repeat("b", 50)+"|\n", 100)))
		if calls := f.tg.Calls("sendRichMessage"); len(calls) > 0 {
			t.Errorf("tried %v", calls)
		}
		for _, refusal := range []telegramtest.Error{telegramtest.NotFound, telegramtest.BadMarkup} {
			f.tg.On(telegramtest.Match{Method: "sendRichMessage", Times: 1}).Fail(refusal)
			f.mustSend(f.outgoing(alice, withTable))
		}
		if count := len(f.tg.Messages(alice)); count != 5 {
			t.Errorf("%d messages", count)
		}
		for _, got := range f.tg.Messages(alice) {
			if !strings.Contains(got.HTML, "<pre>") {
				t.Errorf("got %v", got)
			}
		}
	})
}

func TestADraftsStopButtonIsTheStopCommand(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.listen()
		f.tg.WaitPolling()
		for _, key := range []string{"one reply", "another"} {
			m := f.outgoing(alice, "so **far**")
			m.Key = key
			must(t, f.Draft(t.Context(), m))
			f.tg.StopDraft(f.tg.WaitFor(alice, "so far"))
		}
		f.wantHeard("/stop", "/stop")
		if heard := f.heard(); heard[0].Key == heard[1].Key || heard[0].From.ID != "7" || heard[0].In != in(alice) {
			t.Errorf("heard %+v", heard)
		}
	})
}

func TestDraftsAreUnsupportedInAGroupAndOnAnOlderServer(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.tg.On(telegramtest.Match{Chat: alice}).Fail(telegramtest.NotFound)
		for _, chat := range []int64{team, alice} {
			if err := f.Draft(t.Context(), f.outgoing(chat, "so far")); !errors.Is(err, errors.ErrUnsupported) {
				t.Errorf("chat %d gave %v", chat, err)
			}
		}
	})
}

func TestPrivacyModeGetsAdvice(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		for _, on := range []bool{true, false} {
			f.tg.SetPrivacy(on)
			_, err := f.Check(t.Context())
			if must(t, err); strings.Contains(f.Advice(), "/setprivacy") != on {
				t.Errorf("with privacy mode %t, the advice is %q", on, f.Advice())
			}
		}
	})
}

func TestASelfHostedServersFilesAreReadFromItsFolderAlone(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		dir := t.TempDir()
		f.tg.RunLocally(dir)
		f.listen()
		f.tg.Say(alice, "", telegramtest.Attaching(chattest.File{Name: "a.txt", Data: []byte("hello")}, ""))
		attached := f.heard()[0].Attachments[0]
		if got := observertest.Fetch(t, f, attached); got != "hello" {
			t.Errorf("the file holds %q", got)
		}

		must(t, os.WriteFile(filepath.Join(dir, "other.txt"), []byte("not a chat's file"), 0o600))
		for _, within := range []string{"documents/missing", "../other.txt"} {
			_, err := f.api.openLocal(t.Context(), filepath.Join(dir, strings.Replace(f.tg.Token, ":", "~", 1)), within)
			if !errors.Is(err, channels.ErrGone) || !strings.Contains(err.Error(), "--local") || strings.Contains(err.Error(), f.api.secret) {
				t.Errorf("%s gave %v", within, err)
			}
		}
	})
}
