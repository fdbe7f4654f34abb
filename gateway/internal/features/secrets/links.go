package secrets

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/harness/vault"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

const linkMinutes = 30

// link is an open request for a secret. Its code is in the fragment, which browsers do not send, so it
// reaches no proxy's log and no preview can use it. redact.LinkCodes keeps it from the model.
type link struct {
	person       string
	conversation int64
	name         string
	hosts        []string
}

func hashOf(code string) string {
	sum := sha256.Sum256([]byte(code))
	return hex.EncodeToString(sum[:])
}

// addLink returns a new link's code. It ends those that have expired, and the person's earlier one for that name.
func addLink(tx *store.Tx, k link) (code string, err error) {
	if err := tx.Exec(`DELETE FROM secret_links WHERE expires_at <= $1 OR person_id = $2 AND name = $3`, tx.NowMillis(), k.person, k.name); err != nil {
		return "", err
	}
	code = rand.Text()
	return code, tx.Exec(`INSERT INTO secret_links (hash, person_id, conversation_id, name, hosts, expires_at) VALUES ($1, $2, $3, $4, $5, $6)`,
		hashOf(code), k.person, k.conversation, k.name, store.JSON(&k.hosts), tx.Now().Add(linkMinutes*time.Minute).UnixMilli())
}

// linkWith returns nil for a code that is unknown, used or expired.
func linkWith(tx *store.Tx, code string) (*link, error) {
	return store.First(tx, func(k *link) []any { return []any{&k.person, &k.conversation, &k.name, store.JSON(&k.hosts)} },
		`SELECT person_id, conversation_id, name, hosts FROM secret_links WHERE hash = $1 AND expires_at > $2`, hashOf(code), tx.NowMillis())
}

func removeLinks(tx *store.Tx) error { return tx.Exec(`DELETE FROM secret_links`) }

// ask sends the person a link in private or, where they could open none, says what to do instead.
func (s *Service) ask(t agents.Turn) vault.Ask {
	return func(ctx context.Context, name string, hosts []string) (answer string, err error) {
		origin := s.people.Config.HTTP.PublicURL
		switch c := t.Conversation; {
		case c.Background:
			return "", errors.New("a task cannot ask for a secret; name it and its hosts in your report")
		case origin == "" && !t.Person.Owner:
			return "", errors.New("this gateway has no address that the user could open. They should ask the owner to set http.public_url, " +
				"or to enter the secret for them on the console's Secrets page")
		case origin == "" && s.address() == "":
			return vault.AskToRun("ohmo")(ctx, name, hosts)
		case c.Shared && t.Person.Home == nil:
			return "", errors.New("the link must not go to a group; ask the user to write to you in a private chat first")
		}
		err = t.Commit(ctx, func(tx *store.Tx, c *store.Conversation) error {
			code, err := addLink(tx, link{t.Person.ID, c.ID, name, hosts})
			if err != nil {
				return err
			}
			to := store.Target{To: c.Target.To}
			if c.Shared {
				to.To = *t.Person.Home
			}
			return s.outbox.Tell(tx, c, to, s.invitation(t.Person, name, hosts, code))
		})
		if err != nil {
			return "", err
		}
		return "The user has been sent a link in private, which you cannot see. Say so briefly and end your turn: you will be told when the secret is stored.", nil
	}
}

func (s *Service) invitation(p store.Person, name string, hosts []string, code string) string {
	l, public := s.people.Language(p), s.people.Config.HTTP.PublicURL
	text := l.T("🔑 I need the secret %s. It will be sent only to %s, and I will never see it. Enter it at this link, not in the chat. The link works once, for %d minutes.",
		md.Code(name), md.Code(strings.Join(hosts, ", ")), linkMinutes)
	if public != "" {
		return text + "\n\n" + public + "/secret#" + code
	}
	return text + "\n\nhttp://" + s.address() + "/secret#" + code + "\n\n" +
		l.T("If you cannot open that from where you are, run this where the gateway runs, and then tell me:") + "\n" + md.Block("sh", vault.Command("ohmo", name, hosts))
}

// enter stores a link's value, ends the link and tells its conversation. It reports whether the link still held.
func (s *Service) enter(tx *store.Tx, code, value string) (bool, error) {
	k, err := linkWith(tx, code)
	if k == nil {
		return false, err
	}
	c, err := tx.Conversation(k.conversation)
	if err != nil {
		return false, err
	}
	if spent, err := tx.Changed(`DELETE FROM secret_links WHERE hash = $1`, hashOf(code)); !spent {
		return false, err
	}
	p, err := tx.Person(k.person)
	if err != nil {
		return false, err
	}
	if err := s.Store(p, vault.Secret{Name: k.name, Value: value, Hosts: k.hosts}); err != nil {
		return false, err
	}
	told := harness.Entry{
		Kind: harness.UserEntry, From: string(store.FromTask),
		Text: fmt.Sprintf("[The user has stored the secret %s, for %s. Go on with what needed it.]", k.name, strings.Join(k.hosts, ", ")),
	}
	return true, errors.Join(tx.Accept(c, store.Item{Source: store.FromTask, Pace: store.Joins, Entries: []harness.Entry{told}}), tx.Save(c))
}

// Store sets a person's secret.
func (s *Service) Store(p store.Person, secret vault.Secret) error {
	secret.Holder = HolderOf(p)
	secret, err := s.Set(secret)
	if err == nil && p.Owner {
		s.masked.Add(secret.Value)
	}
	return err
}
