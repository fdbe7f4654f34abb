package gateway

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/channels"
)

func TestAPersonaHasItsOwnSoulModelFolderToolsAndSchedules(t *testing.T) {
	c := newChatter(t, newFixture(t, ""))
	c.write("soul.md", "Be fond of otters.")
	c.say("1001", "1001", `please call cron_create {"name": "oak", "schedule": "2199-01-01 09:00", "reminder": "Water it."}`, "Scheduled")
	c.say("2", "2", "/persona new work", "owner")
	c.say("1001", "1001", "/persona work", "There is no persona")
	c.say("1001", "1001", "/persona new ../up", "one word")
	c.say("1001", "1001", "/persona new Work", "`Work` answers here")
	c.write("personas/Work/soul.md", "Be formal.")
	settings := c.write("personas/Work/persona.json", `{"model": "work-model", "denied_tools": ["web_fetch"]}`)

	o := c.say("1001", "1001", "hello", "Fine")
	holds(t, o.asked(), "Be formal.", `"model":"work-model"`, filepath.Join("personas", "Work", "work"), "!otters", "!oak", "!BOOTSTRAP", `!"name":"web_fetch"`)
	c.say("1001", "1001", "/model other", "persona sets that")
	holds(t, c.say("1001", "1001", "/cron", "").posts["1001"], "!oak")
	c.say("1001", "1001", `please call write_file {"path": "`+settings+`", "content": "{}"}`, "is closed")

	// A mistyped limit, like a missing folder, stops the turn: it never runs with wider rights, or as another persona.
	c.write("personas/Work/persona.json", `{"denied_tool": ["web_fetch"]}`)
	holds(t, c.say("1001", "1001", "hello", "unknown key").asked(), "!hello")
	must(t, os.RemoveAll(filepath.Dir(settings)))
	holds(t, c.say("1001", "1001", "hello", "has no folder").asked(), "!hello")

	c.say("1001", "1001", "/persona default", "`default` answers here")
	holds(t, c.say("1001", "1001", "hello again", "Fine").asked(), "otters", "oak", "!work-model")
}

// Each secret is a word of its own, and belongs to the chat and the persona to which it was told.
func TestGroupsAndPersonasCarryNoNoteFileOrMessageAcross(t *testing.T) {
	onBoth(t, func(t *testing.T, f fixture) {
		c, random := newChatter(t, f), rand.New(rand.NewPCG(18, 18))
		personas, chats, accounts := []string{"default", "work", "home"}, []string{"1001", "1001", "1001", "2", "-1", "-1", "-2"}, []string{"1001", "2", "3"}
		must(t, c.workspace.AddPersona("work"), c.workspace.AddPersona("home"))
		bound, circleOf, tellerOf, met := map[string]string{}, map[string]string{}, map[string]string{}, map[string]int{}
		var files []string
		savedAs := regexp.MustCompile(`saved as (/[^\s\]]+\.txt)`)
		for step := range 220 {
			chat, word := chats[random.IntN(len(chats))], fmt.Sprint("zq", step, "x")
			from := chat
			if strings.HasPrefix(chat, "-") {
				from = accounts[random.IntN(len(accounts))]
			}
			persona := strings.TrimPrefix(bound[chat], "default")
			circle, m := chat+" "+persona, c.message(from, chat, "")
			switch n := random.IntN(20); {
			case n < 3 && from == "1001":
				bound[chat] = personas[random.IntN(len(personas))]
				c.say(from, chat, "/persona "+bound[chat], "answers here")
				continue
			case n < 9:
				circleOf[word], tellerOf[word] = circle, from
				switch kind := random.IntN(5); {
				case kind == 0:
					m.Text, m.Attachments = "keep this", []channels.Attachment{{Kind: "file", Name: "code.txt", Ref: word}}
				case kind == 1:
					m.Text = "/memory add the code is " + word
				case kind == 2 && chat == "1001":
					files = append(files, c.workspace.OfPersona(persona).Profile("", true))
					must(t, os.WriteFile(files[len(files)-1], []byte("The code is "+word), 0o600))
					continue
				default:
					m.Text, m.Unaddressed = "the code is "+word, m.Group && kind == 3
				}
			case n < 10 && m.Group:
				circleOf[word], m = "a stranger's", c.message("666", chat, "the code is "+word)
				m.Unaddressed = true
			case n < 15 && len(files) > 0:
				path := files[len(files)-1-random.IntN(min(len(files), 6))]
				if chat == "1001" && (strings.Contains(path, "groups") || strings.Contains(path, "people")) {
					continue // In private the owner may read groups' and members' files, which are on their machine.
				}
				m.Text = fmt.Sprintf(`please call read_file {"path": %q}`, path)
			default:
				m.Text = []string{"/new", "the code?", `please call memory_search {"query": "code"}`, "/memory search code", "/cron"}[n%5]
			}
			o := c.send(m)
			if strings.Contains(fmt.Sprint(o.posts), "/approve") {
				c.say(from, chat, "/stop", "")
			}
			if len(m.Attachments) > 0 {
				saved := savedAs.FindAllStringSubmatch(o.requests[0].Last().Text, -1)
				files = append(files, saved[len(saved)-1][1])
			}
			for _, found := range secretWord.FindAllString(o.asked()+fmt.Sprint(o.posts), -1) {
				if circleOf[found] != circle {
					t.Fatalf("%s of %q came up when %s wrote %q in %q", found, circleOf[found], from, m.Text, circle)
				} else if found != word {
					met[fmt.Sprint("another's ", tellerOf[found] != from, ", persona ", persona != "")]++
				}
			}
			if all := fmt.Sprint(o.posts); strings.Contains(all, "is closed") || strings.Contains(all, "outside the folders") {
				met["refused"]++
			}
		}
		if len(met) < 5 {
			t.Errorf("too little came up to show anything: %v", met)
		}
	})
}

func TestWhatIsForTheDefaultPersonaStaysOutOfAnothersChat(t *testing.T) {
	c := newChatter(t, newFixture(t, ""))
	c.say("1001", "office", "/persona new work", "answers here")
	c.say("1001", "home", "hello", "Fine")
	c.say("1001", "office", "hello", "Fine")
	c.say("2", "2", tell("Olga", "Buy milk.", ""), "Send this message?")
	o := c.say("2", "2", "/approve", "on its way")
	holds(t, o.posts["home"], "Buy milk")
	holds(t, c.say("1001", "office", "hello", "Fine").asked()+o.posts["office"], "!Buy milk")
}
