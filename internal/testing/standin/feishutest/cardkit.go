package feishutest

import (
	"math"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

const streamLife = 10 * time.Minute

// entity is a card that CardKit holds apart from the message that shows it.
type entity struct {
	*card
	shownIn  *message
	opened   time.Time
	sequence int64
	calls    meter
}

type cardData struct{ Type, Data string }

func (d cardData) parse(r *request) (*card, *refusal) {
	switch {
	case d.Type != "card_json":
		return nil, refuse(99992402, "field validation failed: type")
	case len(r.body) > maxBody:
		return nil, refuse(200860, "Card content exceeds limit")
	}
	return parseCard(d.Data)
}

func (s *Server) createCard(r *request) *refusal {
	var body cardData
	if no := r.decode(&body); no != nil {
		return no
	}
	c, no := body.parse(r)
	if no == nil {
		id := s.newID("7")
		s.cards[id], r.answer["data"] = &entity{card: c, opened: time.Now()}, object{"card_id": id}
	}
	return no
}

func (s *Server) attach(m *message, id string) *refusal {
	e := s.cards[id]
	if e == nil || e.shownIn != nil {
		return refuse(codeBadCard, "Failed to create card content, ext=ErrMsg: the card_id is invalid, or has been sent")
	}
	e.shownIn, m.Message, m.content = m, e.look, encode(e.card)
	return nil
}

// change decodes a call about a card into body, which holds sequence, and applies edit.
func (s *Server) change(r *request, body any, sequence *int64, edit func(*entity) (*card, *refusal)) *refusal {
	if no := r.decode(body); no != nil {
		return no
	}
	e := s.cards[r.PathValue("card")]
	switch {
	case e == nil:
		return refuse(200740, "The card entity does not exist")
	case *sequence < 1 || *sequence > math.MaxInt32:
		return refuse(99992402, "field validation failed: sequence")
	case !e.calls.allow(10):
		return &refusal{codeAppThrottled, "request trigger frequency limit", time.Second}
	case *sequence <= e.sequence:
		return refuse(300317, "sequence number compare failed")
	}
	c, no := edit(e)
	if no != nil {
		return no
	}
	if e.card, e.sequence = c, *sequence; e.shownIn != nil {
		e.shownIn.show(c)
	}
	return nil
}

func (s *Server) streamText(r *request) *refusal {
	var body struct {
		Content  string
		Sequence int64
	}
	return s.change(r, &body, &body.Sequence, func(e *entity) (*card, *refusal) {
		i := slices.IndexFunc(e.Body.Elements, func(el element) bool { return el.ID == r.PathValue("element") && el.Tag == "markdown" })
		switch {
		case !e.Config.Streaming:
			return nil, refuse(300309, "streaming mode is closed")
		case time.Since(e.opened) > streamLife:
			return nil, refuse(200850, "card streaming timeout")
		case i < 0:
			return nil, refuse(300313, "no such element of text")
		case body.Content == "":
			return nil, refuse(99992402, "field validation failed: content")
		}
		next := *e.card
		next.Body.Elements = slices.Clone(next.Body.Elements)
		next.Body.Elements[i].Content = body.Content
		return cardData{"card_json", encode(next)}.parse(r)
	})
}

func (s *Server) setCard(r *request) *refusal {
	var body struct {
		Settings string
		Sequence int64
	}
	return s.change(r, &body, &body.Sequence, func(e *entity) (*card, *refusal) {
		next := *e.card
		if err := loopback.DecodeStrictly(body.Settings, &struct{ Config *cardConfig }{&next.Config}); err != nil {
			return nil, refuse(300122, "Failed to update card configuration: %v", err)
		}
		return &next, nil
	})
}

func (s *Server) updateCard(r *request) *refusal {
	var body struct {
		Card     cardData
		Sequence int64
	}
	return s.change(r, &body, &body.Sequence, func(*entity) (*card, *refusal) { return body.Card.parse(r) })
}

// Streaming reports whether a message's card still shows as being written.
func (s *Server) Streaming(id string) bool {
	defer s.Change()()
	for _, e := range s.cards {
		if e.shownIn == s.messages[id] {
			return e.Config.Streaming
		}
	}
	return false
}
