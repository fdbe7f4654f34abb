package matrix

import (
	"cmp"
	"encoding/json"
	"testing"
)

func newChannel(t *testing.T, cfg Config) *Channel {
	cfg.UserID, cfg.Password = cmp.Or(cfg.UserID, "@bot:x"), "hunter22"
	c, err := New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func stateEvent(kind, key, content string) event {
	return event{Type: kind, StateKey: &key, Content: json.RawMessage(content)}
}

func member(user, membership string) event {
	return stateEvent(typeMember, user, `{"membership":"`+membership+`"}`)
}

func roomWith(events ...event) *room {
	return newRoom("!r:x", append([]event{stateEvent(typeMember, "@bot:x", `{"membership":"join","displayname":"Ohmo"}`)}, events...))
}

func TestARoomIsPrivateOnlyWhileNobodyElseCanReadIt(t *testing.T) {
	c := newChannel(t, Config{BridgeBots: []string{"@bridge:x"}})
	bridge := func(bot, kind string) event {
		return stateEvent("m.bridge", "signal", `{"bridgebot":"`+bot+`","com.beeper.room_type":"`+kind+`"}`)
	}
	for name, test := range map[string]struct {
		state   []event
		private bool
	}{
		"two":                 {nil, true},
		"a third has joined":  {[]event{member("@bob:x", "join")}, false},
		"a third is invited":  {[]event{member("@bob:x", "invite")}, false},
		"a third hides":       {[]event{stateEvent(typeMember, "@bob:x", `{"membership":"join","memberſhip":"leave"}`)}, false},
		"a third has left":    {[]event{member("@bob:x", "leave")}, true},
		"a third knocks":      {[]event{member("@bob:x", "knock"), stateEvent("m.room.join_rules", "", `{"join_rule":"knock"}`)}, true},
		"the user has left":   {[]event{member("@ann:x", "leave")}, false},
		"invited by mail":     {[]event{stateEvent("m.room.third_party_invite", "token", `{"display_name":"b"}`)}, false},
		"that is revoked":     {[]event{stateEvent("m.room.third_party_invite", "token", `{}`)}, true},
		"anyone may join":     {[]event{stateEvent("m.room.join_rules", "", `{"join_rule":"public"}`)}, false},
		"a space may join":    {[]event{stateEvent("m.room.join_rules", "", `{"join_rule":"restricted"}`)}, false},
		"anyone may read":     {[]event{stateEvent("m.room.history_visibility", "", `{"history_visibility":"world_readable"}`)}, false},
		"an unknown bridge":   {[]event{bridge("@other:x", "dm")}, false},
		"a bridged group":     {[]event{bridge("@bridge:x", "group_dm"), member("@bridge:x", "join")}, false},
		"a bridged person":    {[]event{bridge("@bridge:x", "dm"), member("@bridge:x", "join")}, true},
		"only a bridge's bot": {[]event{member("@bridge:x", "join")}, false},
	} {
		if got := c.isPrivate(roomWith(append([]event{member("@ann:x", "join")}, test.state...)...), "@ann:x"); got != test.private {
			t.Errorf("%s: private = %t", name, got)
		}
	}
}

func TestEncryptionOutlastsTheDeletionOfItsEvent(t *testing.T) {
	if roomWith(stateEvent(typeEncryption, "", `{}`)).encryption() == nil {
		t.Error("the room counts as unencrypted")
	}
}
