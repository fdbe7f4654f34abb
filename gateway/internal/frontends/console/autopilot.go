package console

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/autopilot"
)

const journalLines = 20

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
		for _, c := range cards {
			q.Cards = append(q.Cards, card{c.Name, v.Secrets.Remove(c.Title), c.Origin, c.Score, c.State, v.show(c.Note, maxToolBytes), c.Pull, c.URL})
		}
		for _, line := range journal {
			q.Journal = append(q.Journal, journalLine{moment(line.CreatedAt), v.Secrets.Remove(line.Text)})
		}
		list.Queues = append(list.Queues, q)
	}
	return list, err
}

// inQueue opens the queue in the path as the command line does.
func (v *apiCall) inQueue(use func(*autopilot.OpenQueue) (string, error)) (done, error) {
	rows, err := autopilot.Queues(v.tx)
	i := slices.IndexFunc(rows, func(q autopilot.Queue) bool { return q.ID == v.id() && q.Person == v.owner.ID })
	if i < 0 {
		return done{}, cmp.Or(err, missing("queue"))
	}
	q, err := v.Autopilot.OpenAsOwner(v.tx, rows[i].Dir)
	if err != nil {
		return done{}, err
	}
	text, err := use(q)
	return done{text}, err
}

func queued(c *autopilot.Card, err error) (string, error) {
	if err != nil {
		return "", err
	}
	return "Queued " + c.Name + ".", nil
}

func (v *apiCall) addCard(i idea) (done, error) {
	return v.inQueue(func(q *autopilot.OpenQueue) (string, error) { return queued(q.Add(autopilot.Idea, i.Title, i.Body)) })
}

func (v *apiCall) retryCard() (done, error) {
	return v.inQueue(func(q *autopilot.OpenQueue) (string, error) { return queued(q.Retry(v.param("name"))) })
}

func (v *apiCall) dropCard() (done, error) {
	return v.inQueue(func(q *autopilot.OpenQueue) (string, error) { return "Dropped.", q.Drop(v.param("name")) })
}

func (v *apiCall) runNextCard() (done, error) {
	return v.inQueue(func(q *autopilot.OpenQueue) (string, error) { return q.RunNext(autopilot.Limits{}) })
}
