package console

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/autopilot"
)

const journalLines, maxEndedCards = 20, 30

type queueList struct {
	Queues []queue `json:"queues"`
}

type queue struct {
	ID      int64         `json:"id"`
	Dir     string        `json:"dir"`
	Trouble string        `json:"trouble"`
	Cards   []card        `json:"cards"`
	Journal []journalLine `json:"journal"`
}

type card struct {
	Name   string `json:"name"`
	Title  string `json:"title"`
	Origin string `json:"origin"`
	Score  int    `json:"score"`
	State  string `json:"state"`
	Note   string `json:"note"`
	Pull   int    `json:"pull,omitempty"`
	URL    string `json:"url,omitempty"`
}

type openCard struct {
	card
	Body   string `json:"body"`
	Branch string `json:"branch,omitempty"`
	// Task is the conversation of its present step.
	Task int64 `json:"task,omitempty"`
}

type journalLine struct {
	At   time.Time `json:"at"`
	Text string    `json:"text"`
}

type idea struct {
	Title string `json:"title"`
	Body  string `json:"body"`
}

func (v *apiCall) queues() (queueList, error) {
	list := queueList{[]queue{}}
	rows, err := autopilot.Queues(v.tx)
	for _, row := range rows {
		if row.Person != v.owner.ID {
			continue
		}
		cards, cardsErr := autopilot.Cards(v.tx, row)
		journal, err := autopilot.Journal(v.tx, row, journalLines)
		if err := errors.Join(cardsErr, err); err != nil {
			return list, err
		}
		q := queue{row.ID, row.Dir, v.Secrets.Remove(row.Trouble), []card{}, []journalLine{}}
		ended := slices.DeleteFunc(slices.Clone(cards), func(c autopilot.Card) bool { return !c.Ended() })
		cards = slices.DeleteFunc(cards, autopilot.Card.Ended)
		autopilot.SortToStart(cards)
		slices.Reverse(ended)
		for _, c := range append(cards, ended[:min(len(ended), maxEndedCards)]...) {
			q.Cards = append(q.Cards, v.cardOf(c))
		}
		for _, line := range journal {
			q.Journal = append(q.Journal, journalLine{moment(line.CreatedAt), v.Secrets.Remove(line.Text)})
		}
		list.Queues = append(list.Queues, q)
	}
	return list, err
}

func (v *apiCall) cardOf(c autopilot.Card) card {
	return card{c.Name, v.Secrets.Remove(c.Title), c.Origin, c.Score, c.State, v.show(c.Note, maxToolBytes), c.Pull, c.URL}
}

// queueInPath returns one of the owner's.
func (v *apiCall) queueInPath() (autopilot.Queue, error) {
	rows, err := autopilot.Queues(v.tx)
	i := slices.IndexFunc(rows, func(q autopilot.Queue) bool { return q.ID == v.id() && q.Person == v.owner.ID })
	if i < 0 {
		return autopilot.Queue{}, cmp.Or(err, missing("queue"))
	}
	return rows[i], nil
}

func (v *apiCall) card() (openCard, error) {
	row, err := v.queueInPath()
	if err != nil {
		return openCard{}, err
	}
	cards, err := autopilot.Cards(v.tx, row)
	i := slices.IndexFunc(cards, func(c autopilot.Card) bool { return c.Name == v.param("name") })
	if i < 0 {
		return openCard{}, cmp.Or(err, missing("card"))
	}
	c := cards[i]
	return openCard{v.cardOf(c), v.Secrets.Remove(c.Body), c.Branch, cmp.Or(c.Progress, &autopilot.Progress{}).Task}, nil
}

func (v *apiCall) inQueue(use func(*autopilot.OpenQueue) (string, error)) (done, error) {
	row, err := v.queueInPath()
	if err != nil {
		return done{}, err
	}
	q, err := v.Autopilot.Reopen(v.tx, row.ID)
	if err != nil {
		return done{}, err
	}
	text, err := use(q)
	return done{text}, err
}

func (v *apiCall) startCard() (done, error) {
	return v.inQueue(func(q *autopilot.OpenQueue) (string, error) { return q.StartCard(v.param("name")) })
}

func (v *apiCall) queued(c *autopilot.Card, err error) (string, error) {
	if err != nil {
		return "", err
	}
	return v.T("Queued %s.", c.Name), nil
}

func (v *apiCall) addCard(i idea) (done, error) {
	return v.inQueue(func(q *autopilot.OpenQueue) (string, error) { return v.queued(q.Add(autopilot.Idea, i.Title, i.Body)) })
}

func (v *apiCall) retryCard() (done, error) {
	return v.inQueue(func(q *autopilot.OpenQueue) (string, error) { return v.queued(q.Retry(v.param("name"))) })
}

func (v *apiCall) dropCard() (done, error) {
	return v.inQueue(func(q *autopilot.OpenQueue) (string, error) { return v.T("Dropped."), q.Drop(v.param("name")) })
}

func (v *apiCall) runNextCard() (done, error) {
	return v.inQueue(func(q *autopilot.OpenQueue) (string, error) { return q.RunNext(autopilot.Limits{}) })
}
