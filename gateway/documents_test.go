package gateway

import (
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/learning"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/files/paths"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/skills"
)

func (c *chatter) attach(from, chat, name, content string) {
	m := c.message(from, chat, "Keep this.")
	m.Attachments = []channels.Attachment{{Kind: "file", Name: name, Ref: "hex:" + hex.EncodeToString([]byte(content))}}
	c.send(m)
	c.say(from, chat, "/new", "")
}

func TestASentFileIsFoundByItsTextUntilItIsForgotten(t *testing.T) {
	filler := strings.Repeat("The tenant keeps the stairs clean, and pays the rent in advance.\r\n", 200)
	lease := filler + "One cat is allowed, but no other pets.\r\n" + filler + "租客不得养狗。"
	word, err := os.ReadFile("../internal/files/office/testdata/lease.docx")
	must(t, err)
	onBoth(t, func(t *testing.T, f fixture) {
		c := newChatter(t, f)
		c.attach("1001", "1001", "Flat lease.txt", lease)
		c.attach("2", "2", "contract.docx", string(word))
		c.attach("2", "2", "noise.bin", "\x00\x01\xff\xfe pets")

		holds(t, c.say("1001", "1001", "Will it rain in Lisbon tomorrow?", "Fine").told(), "!in the file")
		asked := c.say("1001", "1001", "What did the lease say about pets?", "Fine").told()
		if holds(t, asked, "One cat is allowed", "Flat_lease.txt"); len(asked) > 3000 {
			t.Errorf("%d bytes were recalled", len(asked))
		}
		c.say("1001", "1001", `please call memory_search {"query": "养狗"}`, "租客不得养狗")
		c.say("1001", "1001", "/memory search pets", "One cat")
		holds(t, c.say("2", "2", "What did the lease say about pets?", "Fine").told(), "!One cat", "!noise.bin")
		c.say("2", "2", "/new", "")
		holds(t, c.say("2", "2", "What does my contract say about the café?", "Fine").told(), "The café & the flat")

		// Words from inside a document lead to the file, and all of its text goes with it.
		c.say("2", "2", "/new", "")
		holds(t, c.answerToIn("2", "2", "/forget advance"), "contract.docx")
		holds(t, c.answerToIn("2", "2", "/forget confirm"), "Erased")
		holds(t, c.say("2", "2", `please call memory_search {"query": "café flat"}`, "Result").posts["2"], "!The café & the flat")
		if left, _ := filepath.Glob(filepath.Join(f.workspace.Dir, "people", "*", "attachments", "*", "*", "*")); len(left) != 1 || filepath.Base(left[0]) != "noise.bin" {
			t.Errorf("these are left: %q", left)
		}
		for _, query := range []string{
			`SELECT count(*) FROM documents WHERE record LIKE '%"file":%contract.docx%'`,
			`SELECT count(*) FROM transcript WHERE entry LIKE '%in the file %contract.docx%'`,
		} {
			if n, err := store.One(c.receiver.gateway.db.Read(t.Context()), store.Column[int], query); n > 0 || err != nil {
				t.Errorf("%s gives %d, %v", query, n, err)
			}
		}
	})
}

func TestForgettingADocumentErasesTheConsolesCopyOfIt(t *testing.T) {
	word, err := os.ReadFile("../internal/files/office/testdata/lease.docx")
	must(t, err)
	c := newChatter(t, newFixture(t, ""))
	c.attach("1001", "1001", "contract.docx", string(word))
	same, other := c.write("outbox/local/SAME", string(word)), c.write("outbox/local/OTHER", string(word[1:])+"x")
	holds(t, c.answerToIn("1001", "1001", "/forget subletting"), "contract.docx", "!SAME")
	holds(t, c.answerToIn("1001", "1001", "/forget confirm"), "Erased")
	if paths.Exists(same) || !paths.Exists(other) {
		t.Errorf("the copy is left: %t; another file is left: %t", paths.Exists(same), paths.Exists(other))
	}
}

func TestForgettingADocumentErasesTheCopyThatAReplyBrought(t *testing.T) {
	word, err := os.ReadFile("../internal/files/office/testdata/lease.docx")
	must(t, err)
	c := newChatter(t, newFixture(t, ""))
	c.attach("1001", "1001", "contract.docx", string(word))
	reply := c.message("1001", "1001", "Read it.")
	reply.Quote = &channels.Quote{Attachments: []channels.Attachment{{Kind: "file", Name: "contract.docx", Ref: "hex:" + hex.EncodeToString(word)}}}
	c.send(reply)
	holds(t, c.answerToIn("1001", "1001", "/forget subletting"), "saved tool output: 2")
	holds(t, c.answerToIn("1001", "1001", "/forget confirm"), "Erased")
	if left, _ := filepath.Glob(filepath.Join(c.workspace.Dir, "attachments", "*", "*", "*")); len(left) > 0 {
		t.Errorf("these are left: %q", left)
	}
}

func TestADocumentStaysWithItsHolderAndGoesWithThem(t *testing.T) {
	c := newChatter(t, newFixture(t, ""))
	const question = "What did the lease say about pets?"
	c.attach("2", "2", "lease.txt", "No pets but a walrus.")
	c.attach("1001", "1001", "lease.txt", "No pets but a quokka.")
	c.addLesson("2", learning.Kept, learning.Record{Skill: skills.Learned{Name: "feed", Description: "Feeding", Text: "Feed the walrus."}})
	holds(t, c.say("2", "-1", question, "Fine").asked()+c.say("1001", "-1", question, "Fine").asked(), "!walrus", "!quokka")
	c.say("1001", "1001", "/persona new work", "answers here")
	holds(t, c.say("1001", "1001", question, "Fine").asked(), "!walrus", "!quokka")
	holds(t, c.say("2", "2", question, "Fine").told(), "walrus", "!quokka")

	id, _ := c.lessons("2")
	g := c.receiver.gateway
	must(t, g.db.Update(t.Context(), func(tx *store.Tx) error {
		p, err := tx.Person(id)
		if err != nil {
			return err
		}
		return g.features.Memory.Of(tx, p).Erase()
	}))
	for table, column := range map[string]string{"documents": "record", "lessons": "record", "transcript": "entry"} {
		if n, err := store.One(g.db.Read(t.Context()), store.Column[int], `SELECT count(*) FROM `+table+` WHERE `+column+` LIKE '%walrus%'`); n > 0 || err != nil {
			t.Errorf("%s has %d rows with it, %v", table, n, err)
		}
	}
}
