//go:build unix

package e2e

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/testing/matrixtest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// encryptedChat is the owner's, in an encrypted private room.
type encryptedChat struct {
	matrixChat
	app  *matrixtest.Device
	room string
}

func (c matrixChat) encrypted() *encryptedChat {
	return &encryptedChat{c, matrixtest.NewDevice(c.owner), c.owner.CreateRoom(matrixtest.Encrypted(), c.bot)}
}

func matrixText(body string) matrixtest.Object {
	return matrixtest.Object{"msgtype": "m.text", "body": body}
}

func (c *encryptedChat) post(content matrixtest.Object) (id string) {
	c.app.GiveKey(c.room, c.bot)
	return c.app.Send(c.room, "m.room.encrypted", c.app.Seal(c.room, content))
}

// answered has the model answer what send leads to, and returns its last message once the app has read the answer.
func (c *encryptedChat) answered(send func()) modeltest.Message {
	c.Helper()
	answer := fmt.Sprintf("secret answer %d.", c.marks.Add(1))
	c.model.Queue(modeltest.Say(answer))
	request := c.nextRequest(send)
	c.app.Read(c.room, answer)
	return request.Last()
}

func (c *encryptedChat) ask(content matrixtest.Object) modeltest.Message {
	c.Helper()
	return c.answered(func() { c.post(content) })
}

func replyTo(id, body string) matrixtest.Object {
	content := matrixText(body)
	content["m.relates_to"] = matrixtest.Object{"m.in_reply_to": matrixtest.Object{"event_id": id}}
	return content
}

func testEncrypted(m matrixChat) {
	g, c := m.up(), m.encrypted()
	list := []byte("milk,2\n")
	var file string
	last := c.answered(func() {
		file = c.post(matrixtest.Object{"msgtype": "m.file", "filename": "list.csv", "body": "my secret list", "file": c.app.SealFile(list)})
	})
	equal(c.world, "the file was decrypted", hasFile(last, list), true)

	c.write(work("report.txt"), "secret figures")
	c.model.Queue(bash("touch secret.txt"), modeltest.Use("send_file", `{"path": "report.txt"}`), modeltest.Say("The secret is sent."))
	order := c.post(matrixText("do the secret thing"))
	prompt := c.app.Read(c.room, "touch secret.txt")
	g.kill()

	// The prompt's key, and the owner's, were stored before the kill.
	c.app.Send(c.room, "m.reaction", matrixtest.Object{"m.relates_to": matrixtest.Object{"rel_type": "m.annotation", "event_id": prompt.ID, "key": "1\u20E3"}})
	g = c.start()
	c.app.Read(c.room, "The secret is sent.")
	equal(c.world, "the command ran", c.exists(work("secret.txt")), true)
	equal(c.world, "the file that was sent", string(c.app.OpenFile(c.app.Read(c.room, "report.txt"))), "secret figures")

	history := c.owner.History(c.room)
	c.app.Send(c.room, "m.room.encrypted", history[slices.IndexFunc(history, func(e matrixtest.Event) bool { return e.ID == order })].Content)
	last = c.ask(replyTo(file, "and this?"))
	c.contains("the reply after a replayed message", last.Text, "and this?", "my secret list")
	equal(c.world, "the quoted file was decrypted", hasFile(last, list), true)

	g.stop()
	c.app.Rotate(c.room)
	c.contains("a message and its key from while it was down", c.answered(func() {
		c.post(matrixText("a secret for later"))
		c.start()
	}).Text, "a secret for later")

	c.app.Rotate(c.room)
	c.contains("a message whose key came after it", c.answered(func() {
		sendKey := c.app.PrepareKey(c.room, c.bot)
		c.server.Expect(c.app.Send(c.room, "m.room.encrypted", c.app.Seal(c.room, matrixText("a late secret"))))
		c.WaitTaken()
		sendKey()
	}).Text, "a late secret")

	c.app = matrixtest.NewDevice(c.owner.OnNewDevice())
	c.ask(matrixText("from my secret phone"))
	equal(c.world, "answers that the new device can read", len(c.app.Readable(c.room)), 1)
	c.lacks("what the server has", fmt.Sprint(c.owner.History(c.room)), "secret", "report")
}

func testEncryptedGroup(m matrixChat) {
	m.up()
	c, other := m.encrypted(), matrixtest.NewDevice(m.server.User(member))
	for _, third := range []string{other.ID, m.server.User(stranger).ID} {
		c.owner.Do("invite", c.room, third)
	}
	other.Do("join", c.room, "")
	c.ask(matrixText("Ohmo: for all of us"))
	first := other.Read(c.room, "secret answer")

	// Once they are back they can fetch the second answer, but were never given its key.
	other.Do("leave", c.room, "")
	c.ask(matrixText("Ohmo: now that they have left"))
	c.owner.Do("invite", c.room, other.ID)
	other.Do("join", c.room, "")
	second := c.app.Readable(c.room)[0]
	other.Eventually("the second answer", func() bool {
		return slices.ContainsFunc(other.History(c.room), func(e matrixtest.Event) bool { return e.ID == second.ID })
	})
	equal(c.world, "the latest that they can read", other.Readable(c.room)[0].ID, first.ID)
	c.lacks("what the server has", fmt.Sprint(c.owner.History(c.room)), "secret")
}

func testEncryptedRestore(m matrixChat) {
	g, c := m.up(), m.encrypted()
	var first string
	c.answered(func() { first = c.post(matrixText("from before the backup")) })
	c.succeeds("backup", "b.zip")
	// This moves the ratchets past those in the backup.
	c.app.Rotate(c.room)
	c.ask(matrixText("from after the backup"))
	_, identity := c.app.SignedDevices(c.bot)
	g.stop()

	c.must(os.RemoveAll(c.path(".ohmo")))
	c.succeeds("restore", "b.zip")
	c.start().waitOutput(`msg="channel connected"`)
	c.owner.Eventually("the bot's new device, signed by the same identity", func() bool {
		devices, now := c.app.SignedDevices(c.bot)
		return len(devices) == 2 && now == identity
	})
	c.contains("the request", c.ask(replyTo(first, "what was this?")).Text, "what was this?", "from before the backup")
}

func testEncryptedFailover(m matrixChat) {
	first, c := m.up(), m.encrypted()
	c.ask(matrixText("to the first"))
	c.start().waitOutput(`msg="channel standby"`)
	for range 2 { // Either replica may send these, and each moves the ratchet with the owner's app.
		c.app.Rotate(c.room)
		matrixtest.NewDevice(c.owner.OnNewDevice())
		c.ask(matrixText("to both"))
	}
	first.kill()
	c.contains("the request", c.ask(matrixText("to the second")).Text, "to the second")
	devices, _ := c.app.SignedDevices(c.bot)
	equal(c.world, "the bot's devices", len(devices), 1)
}

// deafReceiver fails the test if it is given a message.
type deafReceiver struct {
	channels.Receiver
	*world
}

func (deafReceiver) Health(error) {}

func (r deafReceiver) Message(_ context.Context, m channels.Message) error {
	r.Errorf("the channel passed on %+v", m)
	return nil
}

func testPlainBuild(m matrixChat) {
	channel := m.adapter()
	name, err := channel.Check(m.Context())
	if m.must(err); !strings.Contains(name, "goolm") {
		m.Skip("this test was built with encryption")
	}
	ctx, stop := context.WithCancel(m.Context())
	var listener sync.WaitGroup
	listener.Go(func() { _ = channel.Listen(ctx, deafReceiver{world: m.world}) }) // only ever its context's error
	defer listener.Wait()
	defer stop()

	m.WaitListening()
	c := m.encrypted()
	c.app.Send(c.room, "m.room.encrypted", c.app.Seal(c.room, matrixText("hello")))
	c.contains("the notice", c.see(chattest.Place{Chat: c.room}, "I cannot read this room").Text, "-tags goolm")
	_, err = channel.Send(ctx, channels.Outgoing{To: channels.Address{User: c.owner.ID}, Part: channel.Split("a secret")[0]})
	c.contains("the error of a send", fmt.Sprint(err), "-tags goolm")
	equal(c.world, "messages", len(c.Messages(chattest.Place{Chat: c.room})), 1)
}
