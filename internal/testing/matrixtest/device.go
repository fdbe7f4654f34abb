package matrixtest

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"maunium.net/go/mautrix/crypto/attachment"
	"maunium.net/go/mautrix/crypto/canonicaljson"
	"maunium.net/go/mautrix/crypto/goolm/account"
	"maunium.net/go/mautrix/crypto/goolm/session"
	"maunium.net/go/mautrix/crypto/olm"
	"maunium.net/go/mautrix/crypto/signatures"
	"maunium.net/go/mautrix/id"
)

const (
	olmAlgorithm    = "m.olm.v1.curve25519-aes-sha2"
	megolmAlgorithm = "m.megolm.v1.aes-sha2"
)

// Encrypted holds the options of [Account.CreateRoom] for an encrypted private chat.
func Encrypted() Object {
	return Object{"preset": "trusted_private_chat", "is_direct": true, "initial_state": []Object{{"type": "m.room.encryption", "content": Object{"algorithm": megolmAlgorithm}}}}
}

// Device is a user's app with encryption. It exchanges keys by the specification, on the bare ratchets and
// without the code that the bot uses for that. Like a strict app, it gives keys only to cross-signed devices.
type Device struct {
	*Account
	keys     *account.Account
	signing  id.Ed25519
	identity id.Curve25519
	sessions map[id.Curve25519][]olm.Session
	inbound  map[string]*session.MegolmInboundSession
	outbound map[string]*session.MegolmOutboundSession
	// given notes which device has which session.
	given map[string]bool
	since string
}

// NewDevice publishes keys for the device on which an account is signed in.
func NewDevice(a *Account) *Device {
	keys, err := account.NewAccount()
	a.must(err)
	d := &Device{
		Account: a, keys: keys, sessions: map[id.Curve25519][]olm.Session{}, given: map[string]bool{},
		inbound: map[string]*session.MegolmInboundSession{}, outbound: map[string]*session.MegolmOutboundSession{},
	}
	d.signing, d.identity, _ = keys.IdentityKeys() // It cannot fail, and nor can listing the others.
	a.must(keys.GenOneTimeKeys(5))
	unsigned, _ := keys.OneTimeKeys()
	oneTime := Object{}
	for name, key := range unsigned {
		oneTime["signed_curve25519:"+name] = d.signed(Object{"key": key})
	}
	a.Call(http.MethodPost, "/keys/upload", Object{"one_time_keys": oneTime, "device_keys": d.signed(Object{
		"user_id": a.ID, "device_id": a.Device, "algorithms": []string{olmAlgorithm, megolmAlgorithm},
		"keys": Object{"ed25519:" + a.Device: d.signing, "curve25519:" + a.Device: d.identity},
	})}, nil)
	return d
}

func (d *Device) signed(o Object) Object {
	canonical, err := canonicaljson.Marshal(o)
	d.must(err)
	signature, err := d.keys.Sign(canonical)
	d.must(err)
	o["signatures"] = Object{d.ID: Object{"ed25519:" + d.Device: string(signature)}}
	return o
}

func (d *Device) encode(value any) []byte {
	encoded, err := json.Marshal(value)
	d.must(err)
	return encoded
}

// Peer is another user's device.
type Peer struct {
	User, ID string
	signing  id.Ed25519
	identity id.Curve25519
}

// SignedDevices returns those of a user's devices that their identity vouches for, and that identity's key.
func (d *Device) SignedDevices(user string) (peers []Peer, identity string) {
	type keys struct{ Keys map[string]string }
	var answer struct {
		Devices     map[string]map[string]json.RawMessage `json:"device_keys"`
		SelfSigning map[string]keys                       `json:"self_signing_keys"`
	}
	d.Call(http.MethodPost, "/keys/query", Object{"device_keys": Object{user: []string{}}}, &answer)
	for _, identity = range answer.SelfSigning[user].Keys {
		for name, raw := range answer.Devices[user] {
			var device keys
			d.must(json.Unmarshal(raw, &device))
			if ok, _ := signatures.VerifySignatureJSON(raw, id.UserID(user), identity, id.Ed25519(identity)); ok {
				peers = append(peers, Peer{user, name, id.Ed25519(device.Keys["ed25519:"+name]), id.Curve25519(device.Keys["curve25519:"+name])})
			}
		}
	}
	return peers, identity
}

// GiveKey gives a room's present key to those of a user's devices that lack it.
func (d *Device) GiveKey(room, user string) { d.PrepareKey(room, user)() }

// PrepareKey is GiveKey, but sends the key only when the result is called.
func (d *Device) PrepareKey(room, user string) (send func()) {
	var peers []Peer
	d.Eventually("a cross-signed device of "+user, func() bool {
		peers, _ = d.SignedDevices(user)
		return len(peers) > 0
	})
	out, messages := d.sessionIn(room), Object{}
	for _, peer := range peers {
		if note := peer.ID + out.ID().String(); !d.given[note] {
			d.given[note] = true
			messages[peer.ID] = d.sealFor(peer, Object{"algorithm": megolmAlgorithm, "room_id": room, "session_id": out.ID(), "session_key": out.Key()})
		}
	}
	return func() {
		d.Call(http.MethodPut, "/sendToDevice/m.room.encrypted/"+rand.Text(), Object{"messages": Object{user: messages}}, nil)
	}
}

func (d *Device) sealFor(peer Peer, roomKey Object) Object {
	if d.sessions[peer.identity] == nil {
		var claimed struct {
			Keys map[string]map[string]map[string]struct{ Key id.Curve25519 } `json:"one_time_keys"`
		}
		d.Call(http.MethodPost, "/keys/claim", Object{"one_time_keys": Object{peer.User: Object{peer.ID: "signed_curve25519"}}}, &claimed)
		for _, oneTime := range claimed.Keys[peer.User][peer.ID] {
			s, err := d.keys.NewOutboundSession(peer.identity, oneTime.Key)
			d.must(err)
			d.sessions[peer.identity] = []olm.Session{s}
		}
	}
	kind, body, err := d.sessions[peer.identity][0].Encrypt(d.encode(Object{
		"type": "m.room_key", "content": roomKey, "sender": d.ID, "keys": Object{"ed25519": d.signing},
		"recipient": peer.User, "recipient_keys": Object{"ed25519": peer.signing},
	}))
	d.must(err)
	return Object{"algorithm": olmAlgorithm, "sender_key": d.identity, "ciphertext": Object{peer.identity.String(): Object{"type": kind, "body": string(body)}}}
}

func (d *Device) sessionIn(room string) *session.MegolmOutboundSession {
	if d.outbound[room] == nil {
		out, err := session.NewMegolmOutboundSession()
		d.must(err)
		d.outbound[room] = out
	}
	return d.outbound[room]
}

// Rotate has the room's next message use a new key.
func (d *Device) Rotate(room string) { delete(d.outbound, room) }

// Seal returns the content of an encrypted message. Its relation stays in the clear.
func (d *Device) Seal(room string, content Object) Object {
	out, sealed := d.sessionIn(room), Object{"algorithm": megolmAlgorithm}
	if relation, ok := content["m.relates_to"]; ok {
		sealed["m.relates_to"] = relation
		delete(content, "m.relates_to")
	}
	ciphertext, err := out.Encrypt(d.encode(Object{"type": "m.room.message", "room_id": room, "content": content}))
	d.must(err)
	sealed["session_id"], sealed["ciphertext"] = out.ID(), string(ciphertext)
	return sealed
}

// SealFile uploads a file, and returns what a message holds of it.
func (d *Device) SealFile(data []byte) (file Object) {
	key, sealed := attachment.NewEncryptedFile(), slices.Clone(data)
	key.EncryptInPlace(sealed)
	address := d.Upload(sealed)
	d.must(json.Unmarshal(d.encode(key), &file))
	file["url"] = address
	return file
}

// OpenFile returns the file of a message from Read.
func (d *Device) OpenFile(e Event) []byte {
	var file struct {
		attachment.EncryptedFile
		URL string `json:"url"`
	}
	d.must(json.Unmarshal(d.encode(e.Content["file"]), &file))
	data, err := d.Download(file.URL)
	d.must(err)
	d.must(file.DecryptInPlace(data))
	return data
}

// takeKeys fails the test if a key cannot be decrypted, as happens when the bot uses a ratchet twice.
func (d *Device) takeKeys() {
	var news struct {
		Next     string `json:"next_batch"`
		ToDevice struct {
			Events []struct {
				Type    string
				Content struct {
					SenderKey  id.Curve25519 `json:"sender_key"`
					Ciphertext map[id.Curve25519]struct {
						Type id.OlmMsgType
						Body string
					}
				}
			}
		} `json:"to_device"`
	}
	d.Call(http.MethodGet, "/sync?timeout=0&since="+d.since, nil, &news)
	d.since = news.Next
	for _, e := range news.ToDevice.Events {
		if e.Type != "m.room.encrypted" {
			continue
		}
		peer, message := e.Content.SenderKey, e.Content.Ciphertext[d.identity]
		var plain []byte
		if !slices.ContainsFunc(d.sessions[peer], func(s olm.Session) bool {
			plain, _ = s.Decrypt(message.Body, message.Type) // It may be for another session.
			return plain != nil
		}) {
			s, err := d.keys.NewInboundSessionFrom(&peer, message.Body)
			d.must(err)
			plain, err = s.Decrypt(message.Body, message.Type)
			d.must(err)
			d.must(d.keys.RemoveOneTimeKeys(s))
			d.sessions[peer] = append(d.sessions[peer], s)
		}
		var payload Event
		d.must(json.Unmarshal(plain, &payload))
		if key, ok := payload.Content["session_key"].(string); ok {
			in, err := session.NewMegolmInboundSession([]byte(key))
			d.must(err)
			d.inbound[in.ID().String()] = in
		}
	}
}

// Readable returns the encrypted events of a room for which the device has been given the key, newest first.
func (d *Device) Readable(room string) (events []Event) {
	d.takeKeys()
	for _, e := range d.History(room) {
		if in := d.inbound[fmt.Sprint(e.Content["session_id"])]; in != nil {
			plain, _, err := in.Decrypt(fmt.Append(nil, e.Content["ciphertext"]))
			d.must(err)
			e.Content = nil
			d.must(json.Unmarshal(plain, &e))
			events = append(events, e)
		}
	}
	return events
}

// Read waits for an encrypted message that holds text.
func (d *Device) Read(room, text string) (found Event) {
	d.t.Helper()
	d.Eventually("an encrypted message with "+text, func() bool {
		return slices.ContainsFunc(d.Readable(room), func(e Event) bool {
			found = e
			return strings.Contains(fmt.Sprint(e.Content["body"]), text)
		})
	})
	return found
}
