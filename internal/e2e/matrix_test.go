//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/matrix"
	"github.com/ohmo-dev/ohmo/internal/testing/matrixtest"
	"github.com/ohmo-dev/ohmo/internal/testing/pgtest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// matrixChat is a chat on Dendrite, with the owner's account.
type matrixChat struct {
	*chat
	server *matrixtest.World
	owner  *matrixtest.Account
	bot    string
}

func onMatrix(t *testing.T, databaseURL string) matrixChat {
	c := newWorld(t, databaseURL).onChannels("matrix")[0]
	server := c.Platform.(*matrixtest.World)
	return matrixChat{c, server, server.User(owner), server.Bot.ID}
}

// runMatrixCases runs what only Matrix has.
func runMatrixCases(t *testing.T) {
	for name, test := range map[string]func(matrixChat){
		"third_person": testThirdPerson, "invitations": testInvitations, "long_gap": testLongGap, "upgrade": testRoomUpgrade,
		"forgotten_transaction": testForgottenTransaction, "doctor": testMatrixDoctor, "plain_build": testPlainBuild,
		"encrypted": testEncrypted, "encrypted_group": testEncryptedGroup, "deletion": testDeletion, "encrypted_restore": testEncryptedRestore,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(onMatrix(t, ""))
		})
	}
	t.Run("encrypted_failover", func(t *testing.T) {
		t.Parallel()
		testEncryptedFailover(onMatrix(t, pgtest.URL(t)))
	})
}

// adapter returns a channel in the test's own process, which is built without encryption.
func (c matrixChat) adapter() *matrix.Channel {
	channel, err := matrix.New(matrix.Config{UserID: c.bot, Password: c.server.Bot.Password, BaseURL: c.server.URL, HTTPClient: loopback.Client()})
	c.must(err)
	return channel
}

func testThirdPerson(c matrixChat) {
	g := c.up()
	c.exchange(c.dm, "my PIN is 4711")
	room := c.server.Room(owner, c.dm)
	c.WaitTaken()
	g.stop()

	// The question was private when it was asked, and its answer must be too.
	c.model.Queue(modeltest.Say("It is 4711."))
	c.say(owner, c.dm, "what is my PIN?")
	c.owner.Do("invite", room, c.server.User(member).ID)
	c.up()
	c.see(c.dm, "It is 4711.")
	shared := chattest.Place{Chat: room}
	c.lacks("the room with a third person", c.shown(shared), "4711")

	request := c.exchangeAs(chattest.Post{User: owner, In: shared, Text: "say hello to them", Mention: true})
	c.contains("the prompt", request.Text("system"), "This is a group")
	c.lacks("the request", request.Body, "4711")
}

func testInvitations(c matrixChat) {
	outsider, direct := c.server.User(stranger), matrixtest.Object{"is_direct": true}
	early := c.owner.CreateRoom(nil, c.server.User(member).ID)
	c.owner.Say(early, c.bot+": from before the invitation")
	c.owner.Do("invite", early, c.bot)
	c.owner.Say(early, c.bot+": from after it")
	c.up()
	c.lacks("the first request", c.model.WaitFor(func(r modeltest.Request) bool { return r.Contains("from after it") }).Body, "from before")

	group := outsider.CreateRoom(nil, c.bot)
	public := outsider.CreateRoom(matrixtest.Object{"is_direct": true, "preset": "public_chat"}, c.bot)
	private := outsider.CreateRoom(direct, c.bot)
	outsider.AwaitMembership(group, c.bot, "leave")
	outsider.AwaitMembership(public, c.bot, "leave")
	outsider.AwaitMembership(private, c.bot, "join")
	outsider.Do("invite", private, c.owner.ID)
	outsider.AwaitMembership(private, c.bot, "leave")
}

func testDeletion(c matrixChat) {
	c.model.Queue(bash("touch regretted"))
	c.up()
	id := c.say(owner, c.dm, "do it")
	prompt := c.awaitPrompt(c.dm, "touch regretted")
	c.owner.Call(http.MethodPut, "/rooms/"+c.server.Room(owner, c.dm)+"/redact/"+id+"/1", matrixtest.Object{}, nil)
	c.contains("the toast", c.Click(owner, prompt, "Allow once")(), "already settled")
	equal(c.world, "the command ran", c.exists(work("regretted")), false)
}

// A sync holds only a room's latest events.
func testLongGap(c matrixChat) {
	g := c.up()
	c.exchange(c.dm, "before")
	c.WaitTaken()
	g.stop()
	c.model.Script(echo)
	room := c.server.Room(owner, c.dm)
	c.owner.Say(room, "buried")
	var last string
	for range 55 {
		last = c.owner.Send(room, "m.room.message", matrixtest.Object{"msgtype": "m.notice", "body": "beep"})
	}
	c.owner.Eventually("the last notice", func() bool { return c.owner.History(room)[0].ID == last })
	c.start()
	c.see(c.dm, "Heard before buried.")
}

func testRoomUpgrade(c matrixChat) {
	c.up()
	team := c.Group()
	c.exchangeAs(chattest.Post{User: owner, In: team, Text: "we meet on Friday", Mention: true})
	var upgraded struct {
		Room string `json:"replacement_room"`
	}
	c.owner.Call(http.MethodPost, "/rooms/"+team.Chat+"/upgrade", matrixtest.Object{"new_version": "10"}, &upgraded)
	c.owner.Do("invite", upgraded.Room, c.server.User(member).ID)
	c.owner.Do("invite", upgraded.Room, c.bot)
	request := c.exchangeAs(chattest.Post{User: owner, In: chattest.Place{Chat: upgraded.Room}, Text: "when was that?", Mention: true})
	c.contains("the request", request.Text("user"), "we meet on Friday")
}

// A transaction id holds for one device, so a second one stands for a server that has forgotten it.
func testForgottenTransaction(c matrixChat) {
	first := c.adapter()
	m := channels.Outgoing{To: channels.Address{User: c.owner.ID}, Key: "k1", Part: first.Split("Only once.")[0]}
	id, err := first.Send(c.Context(), m)
	c.must(err)
	room := c.server.Room(owner, c.dm)
	c.owner.Eventually("the message", func() bool {
		return slices.ContainsFunc(c.owner.History(room), func(e matrixtest.Event) bool { return strings.HasSuffix(id, e.ID) })
	})
	m.MaybeSentSince = time.Now().Add(-time.Hour)
	again, err := c.adapter().Send(c.Context(), m)
	c.must(err)
	equal(c.world, "the id", again, id)
	equal(c.world, "messages", len(c.Messages(c.dm)), 1)

	_, err = first.SendFile(c.Context(), channels.Outgoing{To: m.To}, channels.File{Name: "big.bin", Data: make([]byte, matrixtest.MaxFile+1)})
	c.contains("the error for a large file", fmt.Sprint(err), "too large", "up to 1 MB")
}

func testMatrixDoctor(c matrixChat) {
	out, _ := c.ohmo("doctor")
	c.contains("doctor", out, "- matrix: ok", c.bot)
	var own struct{ Devices []struct{} }
	c.server.Bot.Call(http.MethodGet, "/devices", nil, &own)
	equal(c.world, "devices after doctor, with the test's own", len(own.Devices), 1)

	for kind, content := range map[string]matrixtest.Object{"default_key": {"key": "k"}, "key.k": {"algorithm": "m.secret_storage.v1.aes-hmac-sha2"}} {
		c.server.Bot.Call(http.MethodPut, "/user/"+c.bot+"/account_data/m.secret_storage."+kind, content, nil)
	}
	out, _ = c.ohmo("doctor")
	c.contains("doctor, for an account that another app has set up", out, "set recovery_key")

	c.env = append(c.env, "MATRIX_PASSWORD=not-this-one")
	out, _ = c.ohmo("doctor")
	c.contains("doctor", out, "cannot sign in as "+c.bot, "check user_id and password")
	c.lacks("doctor", out, "not-this-one")
}
