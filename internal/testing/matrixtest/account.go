package matrixtest

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

// Object is JSON that a test writes or looks into.
type Object = map[string]any

// Event is one in a room, or one for a device.
type Event struct {
	ID      string `json:"event_id"`
	Type    string `json:"type"`
	Sender  string `json:"sender"`
	Content Object `json:"content"`
}

// Account is a user, signed in on one device. Its methods fail the test if the server refuses.
type Account struct {
	ID       string `json:"user_id"`
	Device   string `json:"device_id"`
	Token    string `json:"access_token"`
	Password string `json:"-"`

	t      testing.TB
	server string
	client *http.Client
}

// NewID returns a user id that no other test has.
func NewID(name string) string {
	return "@" + name + "-" + strings.ToLower(rand.Text()[:8]) + ":" + domain
}

// Register makes an account with an id from NewID.
func Register(t testing.TB, id, displayName string) *Account {
	a := &Account{t: t, server: Server(t), client: loopback.Client(), Password: rand.Text()}
	t.Cleanup(a.client.CloseIdleConnections)
	name, _, _ := strings.Cut(id[1:], ":")
	a.Call(http.MethodPost, "/register", Object{"username": name, "password": a.Password, "auth": Object{"type": "m.login.dummy"}}, a)
	a.Call(http.MethodPut, "/profile/"+id+"/displayname", Object{"displayname": displayName}, nil)
	return a
}

// OnNewDevice signs the user in once more.
func (a *Account) OnNewDevice() *Account {
	next := *a
	a.Call(http.MethodPost, "/login", Object{"type": "m.login.password", "identifier": Object{"type": "m.id.user", "user": a.ID}, "password": a.Password}, &next)
	return &next
}

// Call takes a path under /_matrix/client/v3.
func (a *Account) Call(method, path string, in, out any) {
	a.t.Helper()
	a.must(a.Try(method, path, in, out))
}

// Try is Call for what may be refused.
func (a *Account) Try(method, path string, in, out any) error {
	var body []byte
	if in != nil {
		body, _ = json.Marshal(in) // A body that cannot be encoded is refused.
	}
	answer, err := a.request(method, "/_matrix/client/v3"+path, body)
	if err != nil || out == nil {
		return err
	}
	return json.Unmarshal(answer, out)
}

func (a *Account) request(method, path string, body []byte) ([]byte, error) {
	req, err := http.NewRequest(method, a.server+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+a.Token)
	req.Header.Set("Content-Type", "application/octet-stream")
	resp, err := a.client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s %s: %s %s", method, path, resp.Status, answer)
	}
	return answer, err
}

func (a *Account) must(err error) {
	a.t.Helper()
	if err != nil {
		a.t.Fatal(err)
	}
}

// Eventually polls, since the parts of Dendrite hear of a change one after another.
func (a *Account) Eventually(what string, holds func() bool) {
	a.t.Helper()
	for deadline := time.Now().Add(90 * time.Second); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			a.t.Fatalf("%s gave up waiting for %s", a.ID, what)
		}
	}
}

// CreateRoom makes a room that is closed to the uninvited, unless options say otherwise.
func (a *Account) CreateRoom(options Object, invite ...string) (room string) {
	a.t.Helper()
	request := Object{"preset": "private_chat", "invite": invite}
	for key, value := range options {
		request[key] = value
	}
	var created struct {
		ID string `json:"room_id"`
	}
	a.Call(http.MethodPost, "/createRoom", request, &created)
	return created.ID
}

// Do joins or leaves a room, or invites or kicks a user.
func (a *Account) Do(action, room, user string) {
	a.t.Helper()
	a.Call(http.MethodPost, "/rooms/"+room+"/"+action, Object{"user_id": user}, nil)
}

// Membership returns a user's in a room, or "".
func (a *Account) Membership(room, user string) string {
	var member struct{ Membership string }
	_ = a.Try(http.MethodGet, "/rooms/"+room+"/state/m.room.member/"+user, nil, &member) // There may be none.
	return member.Membership
}

// AwaitMembership waits for a user to have one.
func (a *Account) AwaitMembership(room, user, membership string) {
	a.t.Helper()
	a.Eventually(user+" to "+membership, func() bool { return a.Membership(room, user) == membership })
}

// Send posts an event, and returns its id.
func (a *Account) Send(room, kind string, content any) (id string) {
	a.t.Helper()
	var sent Event
	a.Call(http.MethodPut, "/rooms/"+room+"/send/"+kind+"/"+rand.Text(), content, &sent)
	return sent.ID
}

// Say posts plain text.
func (a *Account) Say(room, text string) (id string) {
	a.t.Helper()
	return a.Send(room, "m.room.message", Object{"msgtype": "m.text", "body": text})
}

// SetState sets a piece of a room's state that has no key.
func (a *Account) SetState(room, kind string, content Object) {
	a.t.Helper()
	a.Call(http.MethodPut, "/rooms/"+room+"/state/"+kind, content, nil)
}

// History returns a room's latest events, newest first.
func (a *Account) History(room string) []Event {
	var page struct{ Chunk []Event }
	_ = a.Try(http.MethodGet, "/rooms/"+url.PathEscape(room)+"/messages?dir=b&limit=100", nil, &page) // A new room is unknown at first.
	return page.Chunk
}

// Upload returns a file's mxc:// address.
func (a *Account) Upload(data []byte) string {
	a.t.Helper()
	answer, err := a.request(http.MethodPost, "/_matrix/media/v3/upload", data)
	a.must(err)
	var uploaded struct {
		Address string `json:"content_uri"`
	}
	a.must(json.Unmarshal(answer, &uploaded))
	return uploaded.Address
}

// Download returns the file at an mxc:// address.
func (a *Account) Download(address string) ([]byte, error) {
	return a.request(http.MethodGet, "/_matrix/client/v1/media/download/"+strings.TrimPrefix(address, "mxc://"), nil)
}
