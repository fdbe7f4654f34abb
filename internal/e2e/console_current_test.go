//go:build unix

package e2e

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/chatapi"
	"github.com/ohmo-dev/ohmo/internal/testing/pgtest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/text/chatmd"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// shown returns the current conversation's lines, from all of its pages.
func (c caller) shown() string {
	var all []string
	for path := "chat/current"; ; {
		var page chatapi.Update
		c.w.must(json.Unmarshal([]byte(c.expect(200, "GET", path, "")), &page))
		var texts []string
		for _, l := range page.Lines {
			texts = append(texts, strings.TrimSpace(l.Text+chatmd.Words(l.Tree)))
		}
		if all = append(texts, all...); page.Earlier == 0 {
			return strings.Join(all, "|")
		}
		path = fmt.Sprint("chat/current?before=", page.Earlier)
	}
}

// exchange posts a text, and waits for the conversation to be shown as wanted.
func (c caller) exchange(text, wanted string) {
	c.w.Helper()
	c.expect(200, "POST", "chat/messages", fmt.Sprintf(`{"text": %q}`, text))
	last := wanted[strings.LastIndex(wanted, "|")+1:]
	c.w.eventually("the answer to "+text, func() bool {
		return strings.Contains(c.expect(200, "GET", "chat", ""), `"busy":false`) && strings.HasSuffix(c.shown(), last)
	})
	equal(c.w, "the conversation", c.shown(), wanted)
}

// post is exchange where only the last line matters.
func (c caller) post(text, wanted string) {
	c.w.Helper()
	c.expect(200, "POST", "chat/messages", fmt.Sprintf(`{"text": %q}`, text))
	c.awaitLast(wanted)
}

func (c caller) awaitLast(wanted string) {
	c.w.Helper()
	c.w.eventually("a last line with "+wanted, func() bool {
		shown := c.shown()
		return strings.Contains(shown[strings.LastIndex(shown, "|")+1:], wanted) && strings.Contains(c.expect(200, "GET", "chat", ""), `"busy":false`)
	})
}

func (c caller) titles() string {
	var list struct {
		Conversations []struct {
			Number  int
			Title   string
			Current bool
		}
	}
	c.w.must(json.Unmarshal([]byte(c.expect(200, "GET", "chat/conversations", "")), &list))
	return fmt.Sprint(list.Conversations)
}

func shout(r modeltest.Request) modeltest.Reply {
	said := r.LastText("user")
	return modeltest.Say(strings.ToUpper(said[strings.LastIndexAny(said, " \n")+1:]))
}

func TestTheConsoleShowsWhatTheModelSees(t *testing.T) {
	pgtest.Both(t, func(t *testing.T, url string) {
		w := newWorld(t, url).configure(`"session_routing": "person"`)
		w.model.Script(shout)
		c := w.startWithAPI().signedIn(w.link())
		c.exchange("a", "a|A")
		c.exchange("b", "a|A|b|B")
		c.exchange("/rewind", "a|A|Turns forgotten: 1. What they did is not undone.")
		w.reply(owner, "elsewhere", "ELSEWHERE")
		c.exchange("c", "a|A|elsewhere|ELSEWHERE|c|C")
		c.exchange("/new", "Started a new conversation.")
		c.exchange("d", "Started a new conversation.|d|D")

		// A conversation that is only looked at keeps its place, and one that goes on is listed once.
		c.exchange("/resume 1", "a|A|elsewhere|ELSEWHERE|c|C|We are back in “a”.")
		equal(w, "the list", c.titles(), "[{2 d false} {1 a true}]")
		c.exchange("/resume 2", "d|D|We are back in “d”.")
		equal(w, "the list", c.titles(), "[{2 d true} {1 a false}]")
		c.exchange("e", "d|D|We are back in “d”.|e|E")
		equal(w, "the list", c.titles(), "[{0 d true} {1 a false}]")
		w.contains("a search", c.expect(200, "GET", "chat/conversations?q=WHERE+c", ""), `"number":1`)
		w.lacks("a search", c.expect(200, "GET", "chat/conversations?q=%25", ""), "title")
		w.lacks("the sessions to resume", c.expect(200, "GET", "chat/choices", ""), `"number":2`)

		// The title has only the start of the message, and not the word that is forgotten.
		opening := "gym" + strings.Repeat(" locker", 10) + " 4711"
		c.exchange("/new", "Started a new conversation.")
		c.exchange(opening, "Started a new conversation.|"+opening+"|4711")
		c.exchange("/new", "Started a new conversation.")
		c.exchange("/resume 4", opening+"|4711|We are back in “"+clip.Line(opening, 60)+"”.")
		c.exchange("/new", "Started a new conversation.")
		w.contains("forgetting", firstOf(w.ohmo("memory", "forget", "--yes", "4711")), "gym")
		equal(w, "the list", c.titles(), "[{4 … false} {3 d false} {1 a false}]")
		w.lacks("the chat", c.expect(200, "GET", "chat", ""), "gym")

		for range 2 {
			c.expect(200, "POST", "chat/messages", `{"id": "twice", "text": "file", "files": [{"name": "a.txt", "data": "YQ=="}]}`)
		}
		copies, err := os.ReadDir(w.path(".ohmo/outbox/local"))
		w.must(err)
		equal(w, "the copies of a file that was posted twice", len(copies), 1)
	})
}

func TestTheConsoleFindsWhatWasSaidBeforeASummaryOnceItIsResumed(t *testing.T) {
	w := onSQLite(t).configure(`"memory": {"extract": false}`)
	w.model.Script(shout)
	c := w.startWithAPI().signedIn(w.link())
	c.post("a", "A")
	c.post("walrus", "WALRUS")
	w.model.Queue(modeltest.Say("Two words."))
	for _, step := range [][2]string{{"/compact", "Summarised"}, {"/new", "Started"}, {"/resume 1", "We are back"}, {"b", "B"}} {
		c.post(step[0], step[1])
	}
	w.contains("a search", c.expect(200, "GET", "chat/conversations?q=walrus", ""), `"current":true`)
}

func TestForgettingTakesAFilesNameOffTheConsolesLine(t *testing.T) {
	w := onSQLite(t).configure(`"memory": {"extract": false}`)
	c := w.startWithAPI().signedIn(w.link())
	// The first turn goes for its answer, and of the second only the file, for its text.
	for _, turn := range [][3]string{{"zq-first", "YQ==", "About a walrus."}, {"zq-second", "d2FscnVz", "Kept."}} {
		w.model.Queue(modeltest.Say(turn[2]))
		c.expect(200, "POST", "chat/messages", fmt.Sprintf(`{"text": "Caption %s", "files": [{"name": "%[1]s.txt", "data": %q}]}`, turn[0], turn[1]))
		c.awaitLast(turn[2])
	}
	w.succeeds("memory", "forget", "--yes", "walrus")
	lines := c.expect(200, "GET", "chat", "")
	w.lacks("the chat", lines, "zq-first", "zq-second.txt")
	w.contains("the chat", lines, "Caption zq-second")
}

func (w *world) execute(statements string) {
	db, err := sql.Open("sqlite", w.path(".ohmo/ohmo.db")+"?_pragma=busy_timeout(60000)")
	w.must(err)
	defer db.Close()
	_, err = db.Exec(statements)
	w.must(err)
}

func TestTheChatOfALongHistoryIsWholeAndComesInSmallPages(t *testing.T) {
	w := onSQLite(t)
	w.model.Script(shout)
	c := w.startWithAPI().signedIn(w.link())
	c.exchange("a", "a|A")
	c.exchange("b", "a|A|b|B")
	// The next lines displace the first three.
	w.execute(`UPDATE sqlite_sequence SET seq = 501 WHERE name = 'local_chat'`)
	c.exchange("c", "a|A|b|B|c|C")

	// The open session, like the thousand before it, has 50 messages. Its own are long tables.
	w.execute(`WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 50049)
		INSERT INTO transcript (conversation_id, seq, created_at, entry) SELECT 1, 7 + i, 1, json_object('kind', iif(i % 2, 'assistant', 'user'), 'text',
			'|message ' || i || '|b|' || char(10) || '|-|-|' || iif(i < 50000, '', replace(hex(zeroblob(300)), '00', char(10) || '|a|b|'))) FROM n;
		INSERT INTO sessions (conversation_id, number, first_seq, context_seq, end_seq, title, ended_at)
			SELECT 1, seq / 50 + 1, seq, seq, seq + 50, hex(zeroblob(30)), 1 FROM transcript WHERE seq % 50 = 7 AND seq < 50007;
		UPDATE conversations SET session_seq = 50007, start_seq = 50007, context_seq = 50007, turn_seq = 50057, next_seq = 50057`)
	size := 0
	for _, path := range []string{"chat/current", "chat/conversations"} {
		size += len(c.expect(200, "GET", path, ""))
	}
	if t.Logf("the first data has %d bytes", size); size > 200_000 {
		t.Error("that is over 200 KB")
	}
	equal(w, "the messages on all pages", strings.Count(c.shown(), "message 500"), 50)
	w.contains("the second page", c.expect(200, "GET", "chat/conversations?before=952", ""), `[{"number":951,`, `"earlier":902`)
	w.contains("a search", c.expect(200, "GET", "chat/conversations?q=%7Cmessage+77%7C", ""), `"excerpt"`)
}

func TestTheLinkAsAQRCode(t *testing.T) {
	w := onSQLite(t)
	w.startWithAPI()
	w.contains("with no public address", firstOf(w.ohmo("web", "--qr")), "a phone cannot open", "http.public_url")
	w.env = append(w.env, "OHMO_HTTP_PUBLIC_URL=https://ohmo.test")
	w.contains("the code", firstOf(w.ohmo("web", "--qr")), "█▀▀▀▀▀█", "https://ohmo.test/#code=")
}
