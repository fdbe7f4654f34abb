//go:build goolm

package e2ee

import (
	"context"
	"slices"
	"strconv"
	"time"

	"maunium.net/go/mautrix/crypto"
	"maunium.net/go/mautrix/crypto/olm"
	"maunium.net/go/mautrix/id"
)

// maxSessions is how many are kept with one device. The specification asks for at least four.
const maxSessions = 10

// These records are stored, so their fields keep their names.
type (
	accountRecord struct {
		Pickle    string `json:"pickle"`
		Published bool   `json:"published"`
	}
	sessionRecord struct {
		ID        id.SessionID `json:"id"`
		Pickle    string       `json:"pickle"`
		Created   time.Time    `json:"created"`
		Decrypted time.Time    `json:"decrypted"`
	}
	roomKeyRecord struct {
		Pickle     string        `json:"pickle"`
		SigningKey id.Ed25519    `json:"signing_key"`
		SenderKey  id.Curve25519 `json:"sender_key"`
	}
	outboundRecord struct {
		Pickle      string        `json:"pickle"`
		Audience    string        `json:"audience"`
		Shared      bool          `json:"shared"`
		Created     time.Time     `json:"created"`
		MaxAge      time.Duration `json:"max_age"`
		Messages    int           `json:"messages"`
		MaxMessages int           `json:"max_messages"`
	}
)

func (s *store) GetAccount(ctx context.Context) (*crypto.OlmAccount, error) {
	r, found := load[accountRecord](ctx, s, accountNote+s.device.ID)
	if !found {
		return nil, s.failure
	}
	account := &crypto.OlmAccount{Internal: unpickle(s, olm.NewBlankAccount(), r.Pickle), Shared: r.Published}
	return account, s.failure
}

func (s *store) PutAccount(_ context.Context, account *crypto.OlmAccount) error {
	s.save(accountNote+s.device.ID, accountRecord{s.pickle(account.Internal), account.Shared})
	return s.failure
}

// sessionsWith returns the sessions with another device, the one last heard from first.
func (s *store) sessionsWith(ctx context.Context, peer id.SenderKey) (note string, records []sessionRecord) {
	note = sessionsNote + digest(s.device.ID, peer.String())
	records, _ = load[[]sessionRecord](ctx, s, note)
	slices.SortStableFunc(records, func(a, b sessionRecord) int { return b.Decrypted.Compare(a.Decrypted) })
	return note, records
}

func (s *store) GetSessions(ctx context.Context, peer id.SenderKey) (sessions crypto.OlmSessionList, err error) {
	_, records := s.sessionsWith(ctx, peer)
	for _, r := range records {
		session := &crypto.OlmSession{Internal: unpickle(s, olm.NewBlankSession(), r.Pickle)}
		session.CreationTime, session.LastDecryptedTime = r.Created, r.Decrypted
		sessions = append(sessions, session)
	}
	return sessions, s.failure
}

func (s *store) HasSession(ctx context.Context, peer id.SenderKey) bool {
	_, records := s.sessionsWith(ctx, peer)
	return len(records) > 0
}

func (s *store) GetLatestSession(ctx context.Context, peer id.SenderKey) (*crypto.OlmSession, error) {
	sessions, err := s.GetSessions(ctx, peer)
	if err != nil || len(sessions) == 0 {
		return nil, err
	}
	return sessions[0], nil
}

func (s *store) GetNewestSessionCreationTS(ctx context.Context, peer id.SenderKey) (newest time.Time, err error) {
	_, records := s.sessionsWith(ctx, peer)
	for _, r := range records {
		if r.Created.After(newest) {
			newest = r.Created
		}
	}
	return newest, s.failure
}

func (s *store) AddSession(ctx context.Context, peer id.SenderKey, session *crypto.OlmSession) error {
	return s.UpdateSession(ctx, peer, session)
}

func (s *store) UpdateSession(ctx context.Context, peer id.SenderKey, session *crypto.OlmSession) error {
	return s.replaceSession(ctx, peer, session.ID(), sessionRecord{session.ID(), s.pickle(session.Internal), session.CreationTime, session.LastDecryptedTime})
}

func (s *store) DeleteSession(ctx context.Context, peer id.SenderKey, session *crypto.OlmSession) error {
	return s.replaceSession(ctx, peer, session.ID())
}

func (s *store) replaceSession(ctx context.Context, peer id.SenderKey, old id.SessionID, next ...sessionRecord) error {
	note, records := s.sessionsWith(ctx, peer)
	records = slices.Concat(next, slices.DeleteFunc(records, func(r sessionRecord) bool { return r.ID == old }))
	s.adding(ctx, note)
	s.save(note, records[:min(len(records), maxSessions)])
	return s.failure
}

// PutGroupSession drops a key that someone other than its maker has passed on.
func (s *store) PutGroupSession(ctx context.Context, key *crypto.InboundGroupSession) error {
	if key.KeySource == id.KeySourceDirect && key.SourceUser == s.sender {
		note := roomKeyNote + digest(key.RoomID.String(), s.sender.String(), key.ID().String())
		s.adding(ctx, note)
		s.save(note, roomKeyRecord{s.pickle(key.Internal), key.SigningKey, key.SenderKey})
	}
	return s.failure
}

func (s *store) GetGroupSession(ctx context.Context, room id.RoomID, session id.SessionID) (*crypto.InboundGroupSession, error) {
	r, found := load[roomKeyRecord](ctx, s, roomKeyNote+digest(room.String(), s.sender.String(), session.String()))
	if !found {
		return nil, s.failure
	}
	key := &crypto.InboundGroupSession{
		Internal:   unpickle(s, olm.NewBlankInboundGroupSession(), r.Pickle),
		SigningKey: r.SigningKey, SenderKey: r.SenderKey, RoomID: room, KeySource: id.KeySourceDirect, SourceUser: s.sender,
	}
	return key, s.failure
}

func (s *store) ValidateMessageIndex(ctx context.Context, session id.SessionID, event id.EventID, index uint, _ int64) (bool, error) {
	if !s.refusesCopies {
		return true, nil
	}
	// A note for each hundred keeps the cost of a message the same in a long session.
	note, mark := usedNote+digest(s.sender.String(), session.String(), strconv.FormatUint(uint64(index/100), 10)), digest(event.String())[:12]
	used, found := load[map[uint]string](ctx, s, note)
	if earlier, ok := used[index]; ok {
		return earlier == mark, s.failure
	}
	if !found {
		used = map[uint]string{}
	}
	used[index] = mark
	s.adding(ctx, note)
	s.save(note, used)
	return true, s.failure
}

// GetOutboundGroupSession returns only a session that was made for the present audience.
func (s *store) GetOutboundGroupSession(ctx context.Context, room id.RoomID) (*crypto.OutboundGroupSession, error) {
	r, found := load[outboundRecord](ctx, s, outboundNote+digest(s.device.ID, room.String()))
	if !found || r.Audience != s.audience {
		return nil, s.failure
	}
	session := &crypto.OutboundGroupSession{
		Internal: unpickle(s, olm.NewBlankOutboundGroupSession(), r.Pickle),
		RoomID:   room, Shared: r.Shared, MessageCount: r.Messages, MaxMessages: r.MaxMessages,
	}
	session.CreationTime, session.MaxAge = r.Created, r.MaxAge
	return session, s.failure
}

func (s *store) AddOutboundGroupSession(ctx context.Context, session *crypto.OutboundGroupSession) error {
	s.shared = session
	return s.UpdateOutboundGroupSession(ctx, session)
}

func (s *store) UpdateOutboundGroupSession(_ context.Context, session *crypto.OutboundGroupSession) error {
	s.save(outboundNote+digest(s.device.ID, session.RoomID.String()), outboundRecord{
		s.pickle(session.Internal), s.audience, session.Shared, session.CreationTime, session.MaxAge, session.MessageCount, session.MaxMessages,
	})
	return s.failure
}
