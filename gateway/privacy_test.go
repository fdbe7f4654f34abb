package gateway

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// society is accounts that write in private and in groups, and link to each other.
// Each secret that one tells is a word of its own, with the place where it was told.
type society struct {
	t        *testing.T
	fixture  fixture
	chat     directChat
	receiver channels.Receiver
	// circle names the memory of each account and group. Linking joins two.
	circle  map[string]string
	secrets map[string]string
	sent    int
}

var secretWord = regexp.MustCompile(`zq\d+x`)

// say returns the reply, having checked it and every request that it led to.
func (s *society) say(account, place, text string) string {
	s.sent++
	before, id := len(s.fixture.model.Requests()), strconv.Itoa(s.sent)
	must(s.t, s.receiver.Message(s.t.Context(), channels.Message{
		In: channels.Address{Channel: "direct", Chat: place}, Group: place != account, ID: id, Key: id, From: channels.Sender{ID: account}, Text: text,
	}))
	awaitIdle(s.t, s.receiver.(*receiver).gateway.db)
	var reply string
	for len(s.chat.sent) > 0 {
		reply += <-s.chat.sent
	}
	seen := reply
	for _, r := range s.fixture.model.Requests()[before:] {
		seen += r.Body
	}
	for _, word := range secretWord.FindAllString(seen, -1) {
		if s.circle[s.secrets[word]] != s.circle[place] {
			s.t.Fatalf("%s, told in %s, came up when %s wrote %q in %s", word, s.secrets[word], account, text, place)
		}
	}
	return seen
}

func TestNoSecretEverReachesAnotherPersonOrAGroup(t *testing.T) {
	onBoth(t, func(t *testing.T, f fixture) {
		must(t, os.MkdirAll(f.workspace.Dir, 0o700), f.workspace.Set(map[string]string{"channel_configs.direct.allow_from": "*"}))
		f.model.Script(func(r modeltest.Request) modeltest.Reply {
			switch last := r.Last(); {
			case last.Role == "user" && strings.Contains(last.Text, "]\nnote that"):
				return modeltest.Use("memory_save", map[string]string{"text": last.Text[strings.LastIndex(last.Text, "the code"):]})
			case last.Role == "user" && strings.HasSuffix(last.Text, "search"):
				return modeltest.Use("memory_search", `{"query": "code"}`)
			}
			return modeltest.Say("Fine.")
		})
		chat := directChat{make(chan channels.Receiver, 1), make(chan string, 100)}
		f.start(t, timing{now: time.Now, drain: time.Second}, chat)
		s := &society{t: t, fixture: f, chat: chat, receiver: <-chat.listening, circle: map[string]string{}, secrets: map[string]string{}}
		accounts, groups := []string{"1001", "2", "3", "4", "5", "6"}, []string{"-1", "-2"}
		for _, place := range append(groups, accounts...) {
			s.circle[place] = place
		}
		random, recalled, links := rand.New(rand.NewPCG(7, 7)), 0, 0
		for step := range 250 {
			account, other := accounts[random.IntN(len(accounts))], accounts[random.IntN(len(accounts))]
			place := []string{account, account, groups[0], groups[1]}[random.IntN(4)]
			switch word, n := fmt.Sprint("zq", step, "x"), random.IntN(40); {
			case n == 0 && step > 80:
				code := regexp.MustCompile("/link [^`]+").FindString(s.say(account, account, "/link"))
				if strings.Contains(s.say(other, other, code), "Linked.") {
					s.circle[other], links = s.circle[account], links+1
					theirs := s.say(account, account, "/memory export")
					for word, told := range s.secrets {
						if told == other && strings.HasSuffix(word, "0x") && !strings.Contains(theirs+s.say(account, account, "/memory search "+word), word) {
							t.Errorf("%s was lost in linking", word)
						}
					}
				}
			case n < 16:
				s.secrets[word] = place
				s.say(account, place, []string{"the code is ", "note that the code is ", "/memory add the code is "}[n%3]+word)
			default:
				asked := []string{"/new", "the code?", "search", "/memory", "/memory search code", "/memory export", "/export", fmt.Sprint("/memory show ", 1+random.IntN(40))}
				recalled += len(secretWord.FindAllString(s.say(account, place, asked[n%len(asked)]), 1))
			}
		}
		if recalled < 40 || links == 0 {
			t.Errorf("secrets came up %d times, with %d links: too few to show anything", recalled, links)
		}
	})
}
