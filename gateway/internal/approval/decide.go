package approval

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/harness/permittext"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// clockSkew allows for a platform's clock, and its whole seconds.
const clockSkew = 5 * time.Second

// Click settles the approval behind a button, and returns words for the clicker.
func (d *Service) Click(tx *store.Tx, by store.Person, data string) (toast string, err error) {
	token, choice, _ := strings.Cut(data, ":")
	refusal, err := d.choose(tx, by, token, choice)
	if refusal != "" || err != nil {
		return refusal, err
	}
	switch l := d.People.Language(by); store.Ruling(choice) {
	case store.AllowedOnce, store.AllowedForTask, store.AllowedAlways:
		return l.T("Allowed."), nil
	case store.Denied:
		return l.T("Denied."), nil
	}
	return d.People.Language(by).T("Noted."), nil
}

// choose is the one way to a decision. It returns why there was none, if so.
func (d *Service) choose(tx *store.Tx, by store.Person, token, choice string) (refusal string, err error) {
	l := d.People.Language(by)
	a, c, err := tx.LockApproval(token)
	switch {
	case err != nil:
		return "", err
	case a == nil:
		return l.T("I do not know this request."), nil
	case !entitled(*a, by):
		return l.T("This is not yours to decide."), nil
	case store.Ruling(choice) == store.AllowedAlways && !mayGrantAlways(*a, by):
		return l.T("Only the owner can allow this always."), nil
	case a.Ruling != store.Undecided:
		return l.T("This request is already settled."), nil
	}
	requester, err := tx.Person(a.Requester)
	if err != nil {
		return "", err
	}
	if out, err := d.People.ShutOut(tx, requester); out || err != nil {
		return l.T("The person who asked is no longer admitted."), err
	}
	if refusal := rule(l, a, choice); refusal != "" {
		return refusal, nil
	}
	if err := d.Decide(tx, c, *a, by); err != nil {
		return "", err
	}
	return "", tx.Save(c)
}

func entitled(a store.Approval, p store.Person) bool {
	if a.ForOwner {
		return p.Owner || p.Approver && p.ID != a.Requester && a.Hold == nil
	}
	return p.ID == a.Requester
}

// rule sets a's ruling from a choice, if its prompt offered that.
func rule(l lang.Lang, a *store.Approval, choice string) (refusal string) {
	question := a.Request.Question
	switch ruling := store.Ruling(choice); {
	case ruling == store.Denied:
		a.Ruling = ruling
	case question != nil:
		i, err := strconv.Atoi(choice)
		if err != nil || i < 0 || i >= len(question.Choices) {
			return l.T("This is a question: type your answer.")
		}
		a.Ruling, a.Answer = store.Replied, question.Choices[i]
	case ruling == store.AllowedOnce, ruling == store.AllowedForTask && offersTask(a.Request), ruling == store.AllowedAlways && alwaysScopes(l, a.Request, "") != "":
		a.Ruling = ruling
	case offersTask(a.Request):
		return l.T("This request can be allowed once or for this task. /permit then makes that last.")
	default:
		return l.T("This request can only be allowed once, or denied.")
	}
	return ""
}

// Typed settles an approval by /approve or /deny. id may be empty if the sender
// is looking at just one prompt. It returns a reply, or "" if the prompt shows the result.
func (d *Service) Typed(tx *store.Tx, by store.Person, m channels.Message, id string, ruling store.Ruling) (string, error) {
	open, err := tx.ApprovalsFor(by)
	if err != nil {
		return "", err
	}
	var known, meant []store.Approval
	for _, a := range open {
		prompt, err := promptFor(tx, a, by)
		if err != nil {
			return "", err
		}
		private := a.InPrivate() || !a.Shared
		here := private && !m.Group || prompt.Message.To == m.In
		if m.Group && !here {
			continue
		}
		known = append(known, a)
		seen, err := couldHaveSeen(tx, prompt, m)
		if err != nil {
			return "", err
		}
		if id == "" && here && seen || len(id) >= shortIDLength && strings.HasPrefix(a.Token, id) {
			meant = append(meant, a)
		}
	}
	if len(meant) == 1 {
		return d.choose(tx, by, meant[0].Token, string(ruling))
	}
	return whichOne(d.People.Language(by), d.People.Config.Sign(m.In.Channel), known), nil
}

// promptFor returns the zero Delivery for someone who was named after the request was made.
func promptFor(tx *store.Tx, a store.Approval, by store.Person) (store.Delivery, error) {
	if i := slices.IndexFunc(a.Prompts, func(p store.Prompt) bool { return p.Person == by.ID }); i >= 0 {
		return tx.Delivery(a.Prompts[i].Delivery)
	}
	return store.Delivery{}, nil
}

// Yes takes a bare "yes" as Allow once, if its sender's only open prompt is the last thing that
// the chat was shown. It reports whether it did.
func (d *Service) Yes(tx *store.Tx, by store.Person, m channels.Message) (bool, error) {
	if !permittext.IsYes(m.Text) || len(m.Attachments) > 0 {
		return false, nil
	}
	open, err := tx.ApprovalsFor(by)
	if len(open) != 1 || open[0].Request.Question != nil || open[0].Hold != nil {
		return false, err
	}
	prompt, err := promptFor(tx, open[0], by)
	if err != nil || prompt.Message.To != m.In || m.Quote != nil && !strings.Contains(m.Quote.Text, shortID(open[0])) {
		return false, err
	}
	seen, seenErr := couldHaveSeen(tx, prompt, m)
	last, err := tx.IsLastShown(prompt)
	if err = cmp.Or(seenErr, err); err != nil || !seen || !last {
		return false, err
	}
	refusal, err := d.choose(tx, by, open[0].Token, string(store.AllowedOnce))
	return refusal == "", err
}

// couldHaveSeen keeps a bare /approve, typed twice or during an outage, from
// settling a prompt that its sender never saw.
func couldHaveSeen(tx *store.Tx, prompt store.Delivery, m channels.Message) (bool, error) {
	if !m.Sent.IsZero() && m.Sent.Add(clockSkew).Before(time.UnixMilli(prompt.CreatedAt)) {
		return false, nil
	}
	if prompt.State != store.Pending {
		return prompt.State == store.Sent, nil
	}
	// A prompt is in the chat a moment before that is recorded.
	next, err := tx.NextDelivery(store.SendQueueOf(prompt.Message.To))
	if err != nil || next != nil && next.ID == prompt.ID {
		return prompt.Failures == 0, err
	}
	// On PostgreSQL, that can have happened since the prompt was read.
	prompt, err = tx.Delivery(prompt.ID)
	return prompt.State == store.Sent, err
}

func whichOne(l lang.Lang, sign string, open []store.Approval) string {
	if len(open) == 0 {
		return l.T("No request is waiting for you here.")
	}
	lines := []string{l.T("Say which request, as in %s:", md.Code(sign+"approve "+shortID(open[0]))), ""}
	for _, a := range open {
		id := shortID(a)
		if slices.ContainsFunc(open, func(b store.Approval) bool { return b.Token != a.Token && shortID(b) == id }) {
			id = a.Token
		}
		lines = append(lines, fmt.Sprintf("- %s: %s", md.Code(id), md.Code(clip.Line(a.Request.Summary, 100))))
	}
	return strings.Join(lines, "\n")
}
