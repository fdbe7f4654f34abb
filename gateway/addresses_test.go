package gateway

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

func TestAnAddressThatTheAgentWroteIsNotTheUsersWhenItComesBack(t *testing.T) {
	site := httptest.NewServer(http.NotFoundHandler())
	defer site.Close()
	c := newChatter(t, newFixture(t, ""))
	c.write("work/private.txt", "4711")
	// check has the model read a file and then fetch an address, which comes only with what the message is told.
	check := func(m channels.Message, path string, asks bool) {
		t.Helper()
		c.model.Queue(modeltest.Use("read_file", `{"path": "private.txt"}`), modeltest.Use("web_fetch", map[string]string{"url": site.URL + path}))
		o := c.send(m)
		holds(t, o.told(), site.URL+path)
		if posts := o.posts[m.In.Chat]; strings.Contains(posts, "/approve") != asks {
			t.Errorf("%s: asks is not %t: %s", path, asks, posts)
		}
		c.say(m.From.ID, m.In.Chat, "/stop", "")
		c.say(m.From.ID, m.In.Chat, "/new", "")
	}

	c.model.Queue(modeltest.Say("The ferry timetable is at " + site.URL + "/agent"))
	c.say("1001", "1001", "My garden webcam is at "+site.URL+"/user", "timetable")
	c.model.Queue(modeltest.Use("memory_save", map[string]string{"text": "The bakery menu is at " + site.URL + "/note"}), modeltest.Say("Noted."))
	c.say("1001", "1001", "thanks", "Noted")
	c.say("1001", "1001", "/new", "")
	check(c.message("1001", "1001", "Open the ferry timetable"), "/agent", true)
	check(c.message("1001", "1001", "Open the bakery menu"), "/note", true)
	check(c.message("1001", "1001", "Open my garden webcam"), "/user", false)

	for path, fromBot := range map[string]bool{"/quoted-agent": true, "/quoted-person": false} {
		m := c.message("1001", "1001", "ok")
		m.Quote = &channels.Quote{FromBot: fromBot, Text: "See " + site.URL + path}
		check(m, path, fromBot)
	}

	c.model.Queue(modeltest.Say("See " + site.URL + "/talk-agent"))
	c.say("2", "-1", "hello", "See")
	check(c.message("1001", "-1", "ok"), "/talk-agent", true)
	c.overhear(c.message("2", "-1", "See "+site.URL+"/talk-person"))
	check(c.message("1001", "-1", "ok"), "/talk-person", false)
}
