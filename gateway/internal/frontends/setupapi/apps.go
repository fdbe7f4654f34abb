package setupapi

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/control"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/configure"
	"github.com/ohmo-dev/ohmo/internal/connect"
	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/platforms"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

type app struct {
	Name      string     `json:"name"`
	Title     string     `json:"title"`
	Steps     []step     `json:"steps"`
	Questions []question `json:"questions"`
	// Registers means that a bot can be made by a QR code.
	Registers bool `json:"registers"`
	// State is empty unless it is switched on.
	State control.ChannelState `json:"state,omitempty"`
	Error string               `json:"error,omitempty"`
	// Account is the owner's there, if they have one.
	Account string `json:"account,omitempty"`
	// Sign is what people type before a command.
	Sign string `json:"sign"`
}

type step struct {
	Text  string `json:"text"`
	Paste string `json:"paste,omitempty"`
}

type question struct {
	Key    string `json:"key"`
	Prompt string `json:"prompt"`
	Secret bool   `json:"secret"`
	// Yes, if set, is the value of a ticked box.
	Yes string `json:"yes,omitempty"`
	Set bool   `json:"set"`
	// Value is never a secret's.
	Value string `json:"value,omitempty"`
	// Variable is set if one beats the key.
	Variable string `json:"variable,omitempty"`
}

func (c *call) local(p channels.Platform) channels.Platform {
	if p.LocalSetup != nil {
		p.Setup = p.LocalSetup(string(c.Lang))
	}
	return p
}

func (c *call) apps(running []control.Channel, held []store.Account) (all []app, _ error) {
	form, err := configure.ReadForm(c.Workspace)
	if err != nil {
		return nil, err
	}
	for _, p := range platforms.BuiltIn {
		p = c.local(p)
		a := app{Name: p.Name, Title: configure.Title(p), Registers: p.Setup.Register != nil, Sign: cmp.Or(p.CommandSign, "/")}
		for _, s := range p.Setup.Steps {
			a.Steps = append(a.Steps, step(s))
		}
		for _, q := range p.Setup.Questions {
			s, _ := form.Find(configure.Key(p, q.Key)) // Each question is about a key.
			shown := question{Key: q.Key, Prompt: q.Prompt, Secret: isSecret(q), Yes: q.Yes, Set: s.Set}
			if s.Overridden() {
				shown.Variable, a.Registers = s.Variable, false
			} else if !shown.Secret {
				shown.Value = c.show(s.Value)
			}
			a.Questions = append(a.Questions, shown)
		}
		if i := slices.IndexFunc(running, func(r control.Channel) bool { return r.Name == p.Name }); i >= 0 {
			a.State, a.Error = running[i].State, running[i].Error
		}
		if i := slices.IndexFunc(held, func(h store.Account) bool { return strings.HasPrefix(h.ID, p.Name+":") }); i >= 0 {
			a.Account = held[i].ID
		}
		all = append(all, a)
	}
	return all, nil
}

func isSecret(q channels.Question) bool { return !q.Visible && q.Yes == "" }

// platform returns the one in the path, with its settings as they are saved.
func (c *call) platform() (channels.Platform, channels.Settings, error) {
	p := platforms.Set(nil).Named(c.name())
	if p.NewSettings == nil {
		return p, nil, lang.Errorf("there is no such chat app")
	}
	all, err := c.Workspace.Channels()
	return c.local(p), all[p.Name], err
}

// appAnswers has the answers by key, or else the id of a finished registration. A key that is left out stays as it is.
type appAnswers struct {
	Answers map[string]string `json:"answers"`
	SignIn  string            `json:"sign_in"`
}

// newBot is what a registration gives. Its keys never reach the browser.
type newBot struct {
	platform, next string
	answers        map[string]string
}

func (c *call) registerBot() (signInPage, error) {
	p, settings, err := c.platform()
	if err != nil || p.Setup.Register == nil {
		return signInPage{}, cmp.Or(err, lang.Errorf("there is no such chat app"))
	}
	return c.beginSignIn(func(ctx context.Context, s *signIn) error {
		r, err := connect.Register(ctx, p, settings)
		if err != nil {
			return err
		}
		s.page <- r.URL
		s.bot = &newBot{platform: p.Name, next: r.WhileConnected}
		s.bot.answers, err = r.Wait(ctx)
		return err
	})
}

func (c *call) registered(p channels.Platform, id string) (*newBot, error) {
	s, err := c.findSignIn(id)
	if err != nil {
		return nil, err
	}
	if state, err := s.state(); err != nil || !state.Done || s.bot == nil || s.bot.platform != p.Name {
		return nil, cmp.Or(err, errSignInEnded)
	}
	return s.bot, nil
}

func (c *call) connectApp(in appAnswers) (saved, error) {
	p, settings, err := c.platform()
	if err != nil {
		return saved{}, err
	}
	if in.SignIn != "" {
		bot, err := c.registered(p, in.SignIn)
		if err != nil {
			return saved{}, err
		}
		in.Answers, p.Setup.WhileConnected = bot.answers, bot.next
	}
	changes, err := c.fill(p, settings, in.Answers)
	if err != nil {
		return saved{}, err
	}
	bot, name, next := configure.Bot(c.Workspace, p, settings), "", ""
	if err := c.check(func(ctx context.Context) (err error) {
		if name, err = bot.Check(ctx); err == nil && p.Setup.AfterCheck != nil {
			next = p.Setup.AfterCheck(ctx, bot.Channel)
		}
		return err
	}); err != nil {
		return saved{}, refusal(p, err)
	}
	answer, err := c.apply(c.T("The bot is %s.", name), func() error {
		enabled := c.Config.EnabledChannels
		if now, err := c.Workspace.Config(); err == nil {
			enabled = now.EnabledChannels
		}
		if err := changes.Enable(c.Workspace, p, enabled); err != nil {
			return err
		}
		return c.Workspace.Set(changes)
	})
	answer.Next = c.show(strings.TrimSpace(next + "\n" + p.Setup.WhileConnected))
	return answer, err
}

// refusal puts the form's own advice in place of that for a terminal.
func refusal(p channels.Platform, err error) error {
	if !errors.Is(err, channels.ErrCredentials) {
		return err
	}
	cause := err.Error()
	if strings.Contains(cause, "`ohmo config`") {
		cause, _, _ = strings.Cut(cause, "; ")
	}
	return lang.Errorf("%s did not accept this: %s. Copy it again, as the steps above say.", p.Title, cause)
}

// fill puts answers in a platform's settings, and returns the changes that save them as they were typed.
func (c *call) fill(p channels.Platform, settings channels.Settings, answers map[string]string) (configure.Changes, error) {
	form, err := configure.ReadForm(c.Workspace)
	if err != nil {
		return nil, err
	}
	typed := configure.Changes{}
	for _, q := range p.Setup.Questions {
		answer, given := answers[q.Key]
		if answer = textfile.Trim(answer); given && (answer != "" || !isSecret(q)) {
			typed[configure.Key(p, q.Key)] = answer
		}
		if isSecret(q) {
			stored, _ := platforms.Key(settings, q.Key)
			c.hide(answer, stored)
		}
	}
	if err := cmp.Or(form.Guard(typed), typed.Fill(p, settings)); err != nil {
		return nil, err
	}
	if credential, _ := platforms.Key(settings, p.CredentialKey); credential == "" {
		i := slices.IndexFunc(p.Setup.Questions, func(q channels.Question) bool { return q.Key == p.CredentialKey })
		return nil, lang.Errorf("this is needed: %s", p.Setup.Questions[i].Prompt)
	}
	for key, answer := range typed {
		typed[key] = cmp.Or(jsonfile.Literal(answer), "null")
	}
	return typed, nil
}

// disconnectApp switches it off as well, since a variable may hold its credential.
func (c *call) disconnectApp() (saved, error) {
	p, _, err := c.platform()
	if err != nil {
		return saved{}, err
	}
	changes := configure.Changes{configure.Key(p, "enabled"): "false"}
	for _, q := range p.Setup.Questions {
		if isSecret(q) {
			changes[configure.Key(p, q.Key)] = "null"
		}
	}
	return c.apply(c.T("%s is disconnected.", configure.Title(p)), func() error { return c.Workspace.Set(changes) })
}

type linkCode struct {
	Code string `json:"code"`
}

// offerLink is /link, for an owner who has an account in another app.
func (c *call) offerLink() (link linkCode, _ error) {
	err := c.asOwner(func(tx *store.Tx, owner store.Person) (err error) {
		link.Code, err = people.OfferLink(tx, owner)
		return err
	})
	return link, err
}
