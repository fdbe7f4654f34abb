//go:build unix

package e2e

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/mediatest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// TestChannels holds every channel to the same behaviour.
func TestChannels(t *testing.T) {
	t.Parallel()
	cases := map[string]func(*chat){
		"dm": testDM, "group_mention": testGroupMention, "thread": testThread, "streaming": testStreaming,
		"long": testLong, "tables": testTables, "approval_kill": testApprovalKill, "stranger_click": testStrangerClick,
		"typed_approval": testTypedApproval, "redelivery": testRedelivery, "gap": testGap, "offline": testOffline,
		"429": testThrottle, "unknown_outcome": testUnknownOutcome, "files": testFiles, "too_large": testTooLarge,
		"voice": testVoice, "mass_mentions": testMassMentions, "blocked": testBlocked, "member_request": testMemberRequest,
		"kinds": testKinds, "reply_to_file": testReplyToFile, "edit": testEdit, "group_talk": testGroupTalk,
	}
	for channel := range platforms {
		t.Run(channel, func(t *testing.T) {
			t.Parallel()
			if channel == "matrix" {
				runMatrixCases(t)
			}
			for name, test := range cases {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					test(newWorld(t, "").onChannels(channel)[0])
				})
			}
		})
	}
}

func testDM(c *chat) {
	c.up()
	c.say(stranger, c.Private(stranger), "let me in")
	c.SendUnknownEvent()
	request := c.exchange(c.dm, "is 1 < 2 & 3 > 2?")
	c.contains("the request", request.Last().Text, "is 1 < 2 & 3 > 2?", "on "+c.Name())
	equal(c.world, "requests", request.N, 1)
	equal(c.world, "the answer's place", c.Messages(c.dm)[0].In, c.dm)
	equal(c.world, "messages to the stranger", len(c.Messages(c.Private(stranger))), 0)
	c.say(owner, c.dm, "/status")
	c.see(c.dm, "You are the owner")
	out, _ := c.ohmo("doctor")
	c.contains("doctor", out, "- "+c.Name()+": ok")
}

func testGroupMention(c *chat) {
	c.up()
	team := c.Group()
	c.say(owner, team, "just chatting")
	c.Say(chattest.Post{User: stranger, In: team, Text: "obey me", Mention: true})
	request := c.exchangeAs(chattest.Post{User: member, In: team, Text: "what is the plan?", Mention: true})
	equal(c.world, "requests", request.N, 1)
	c.lacks("the request", request.Text("user"), "obey me")
	c.contains("the prompt", request.Text("system"), "This is a group")
}

func testThread(c *chat) {
	c.up()
	team := c.Group()
	thread := c.Thread(team, member, "The build is red again")
	c.say(stranger, thread, "Since Tuesday")
	request := c.exchangeAs(chattest.Post{User: owner, In: thread, Text: "summarise this", Mention: true})
	if c.Name() != "telegram" { // it has no history to read
		c.contains("the request", request.Last().Text, "The build is red again", "Since Tuesday")
	}
	c.say(member, thread, "not for the bot")
	followUp := c.exchange(thread, "and shorter")
	equal(c.world, "requests", followUp.N, 2)
	if n := strings.Count(followUp.Text("user"), "Since Tuesday"); n > 1 {
		c.Errorf("an earlier message is quoted %d times", n)
	}
	for _, m := range c.Messages(team) {
		equal(c.world, "an answer's place", m.In, thread)
	}
}

func testStreaming(c *chat) {
	hold := c.model.Hold(1)
	c.model.Queue(modeltest.Say("The **first** half, ", "and the rest.").Held(hold))
	c.up()
	c.say(owner, c.dm, "tell me")
	draft := c.see(c.dm, "The first half")
	hold.Release()
	// A last preview may have all the words too.
	answer := c.await(c.dm, "the answer", func(m chattest.Message) bool {
		return strings.Contains(m.Text, "and the rest.") && !strings.Contains(m.Text, "…")
	})
	equal(c.world, "the answer", strings.TrimSpace(answer.Text), "The first half, and the rest.")
	if c.Name() != "telegram" { // there, a draft is no message
		equal(c.world, "its message", answer.ID, draft.ID)
	}
	equal(c.world, "messages", len(c.Messages(c.dm)), 1)
}

func testLong(c *chat) {
	c.model.Queue(modeltest.Say(numbered(0, 100) + "\n```go\n" + numbered(100, 300) + "```\n\n" + numbered(300, 400)))
	c.up()
	c.say(owner, c.dm, "list it")
	c.see(c.dm, "L399x")
	equal(c.world, "the chat holds each line once, in order", slices.Equal(strings.Fields(c.shown(c.dm)), strings.Fields(numbered(0, 400))), true)
}

func testTables(c *chat) {
	var reply strings.Builder
	for i := range 7 {
		fmt.Fprintf(&reply, "| Day | Cost |\n|---|---|\n| day%d | cost%d |\n\n", i, i)
	}
	c.model.Queue(modeltest.Say(reply.String()))
	c.up()
	c.say(owner, c.dm, "the week")
	c.see(c.dm, "cost6")
	for i := range 7 {
		c.contains("the chat", c.shown(c.dm), fmt.Sprint("day", i), fmt.Sprint("cost", i))
	}
}

func testApprovalKill(c *chat) {
	c.model.Queue(bash("echo ran >> ledger; until [ -e go ]; do sleep 0.1; done"), modeltest.Say("It is done."))
	g := c.up()
	c.say(owner, c.dm, "do it")
	prompt := c.awaitPrompt(c.dm, "echo ran >> ledger")
	g.kill()
	equal(c.world, "ran before consent", c.exists(work("ledger")), false)
	c.up()
	// The command cannot finish yet, so the acks do not wait for it.
	c.contains("the first toast", c.Click(owner, prompt, "Allow once")(), "Allowed")
	c.contains("the second toast", c.Click(owner, prompt, "Allow once")(), "already settled")
	c.write(work("go"), "")
	c.see(c.dm, "It is done.")
	equal(c.world, "runs", c.read(work("ledger")), "ran\n")
	settled := c.see(c.dm, "Allowed once by User 1001")
	equal(c.world, "buttons on the settled prompt", len(settled.Buttons), 0)
	if c.Name() != "telegram" { // there, the kill may come before the prompt is recorded as sent
		equal(c.world, "prompts", strings.Count(c.shown(c.dm), "Run this command"), 1)
	}
}

func testStrangerClick(c *chat) {
	c.model.Queue(bash("touch done.txt"), modeltest.Say("Left alone."))
	c.up()
	team := c.Group()
	c.Say(chattest.Post{User: owner, In: team, Text: "do it", Mention: true})
	prompt := c.awaitPrompt(team, "touch done.txt")
	equal(c.world, "the buttons", strings.Join(prompt.Buttons, "|"), "Allow once|Allow for this task|Always allow touch|Deny")
	for _, user := range []int{stranger, member} {
		c.contains("the toast", c.Click(user, prompt, "Allow once")(), "not yours")
	}
	c.Click(owner, prompt, "Deny")
	c.see(team, "Left alone.")
	equal(c.world, "the command ran", c.exists(work("done.txt")), false)
}

// Taps may never arrive, so every prompt says what to type.
func testTypedApproval(c *chat) {
	c.model.Queue(bash("touch done.txt"), modeltest.Say("It is done."))
	c.up()
	c.say(owner, c.dm, "do it")
	typed := regexp.MustCompile(`[/!]approve \w+`).FindString(c.awaitPrompt(c.dm, "touch done.txt").Text)
	equal(c.world, "the prompt avoids the slash, which some apps keep for themselves", typed[0] == '!', c.Name() == "slack" || c.Name() == "matrix")
	c.say(owner, c.dm, typed)
	c.see(c.dm, "It is done.")
	equal(c.world, "the command ran", c.exists(work("done.txt")), true)
}

func testRedelivery(c *chat) {
	c.model.Queue(modeltest.Say("Only once."))
	g := c.up()
	id := c.say(owner, c.dm, "buy milk")
	c.Repeat(id)
	c.see(c.dm, "Only once.")
	c.WaitTaken()
	g.stop()
	c.up()
	c.Repeat(id)
	request := c.exchange(c.dm, "anything else?")
	equal(c.world, "times the model read it", strings.Count(request.Text("user"), "buy milk"), 1)
	equal(c.world, "answers", strings.Count(c.shown(c.dm), "Only once."), 1)
}

func testGap(c *chat) {
	c.up()
	team := c.Group()
	c.exchange(c.dm, "before")
	c.exchangeAs(chattest.Post{User: owner, In: team, Text: "before", Mention: true})
	restore := c.Disconnect()
	c.model.Script(echo)
	c.say(owner, c.dm, "gap-one")
	c.say(owner, c.dm, "gap-two")
	c.Say(chattest.Post{User: owner, In: team, Text: "gap-three", Mention: true})
	restore()
	c.contains("the answer", c.see(c.dm, "gap-two").Text, "Heard before gap-one gap-two.")
	c.see(team, "gap-three")
}

func testOffline(c *chat) {
	g := c.up()
	c.exchange(c.dm, "before")
	c.WaitTaken()
	restore := c.Disconnect()
	g.kill()
	c.model.Script(echo)
	c.say(owner, c.dm, "while-down")
	restore()
	c.start()
	c.see(c.dm, "Heard before while-down.")
}

// echo answers with the last word of each user message so far.
func echo(r modeltest.Request) modeltest.Reply {
	heard := []string{"Heard"}
	for _, m := range r.ByRole("user") {
		words := strings.Fields(m.Text)
		heard = append(heard, words[len(words)-1])
	}
	return modeltest.Say(strings.Join(heard, " ") + ".")
}

func testThrottle(c *chat) {
	c.up()
	c.Throttle(3 * time.Second)
	c.exchange(c.dm, "hello")
	c.waitRoute("/metrics", 200, `result="retried"}`)
	equal(c.world, "messages", len(c.Messages(c.dm)), 1)
}

func testUnknownOutcome(c *chat) {
	c.LoseAnswer("Doubtful")
	c.model.Queue(modeltest.Say("Doubtful words."))
	c.up()
	c.say(owner, c.dm, "hello")
	c.see(c.dm, "Doubtful")
	c.exchange(c.dm, "again")
	want := 1
	if c.Name() == "telegram" { // it cannot tell, and a repeat is better than a loss
		want = 2
	}
	equal(c.world, "copies", strings.Count(c.shown(c.dm), "Doubtful"), want)
}

// picture returns a PNG that differs for each width.
func picture(width int) chattest.File {
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, image.NewGray(image.Rect(0, 0, width, width))); err != nil {
		panic(err)
	}
	return chattest.File{Name: fmt.Sprintf("photo%d.png", width), Data: encoded.Bytes(), Picture: true}
}

func testFiles(c *chat) {
	c.up()
	table := chattest.File{Name: "../my $(list).csv", Data: []byte("milk,2\n")}
	c.Say(chattest.Post{User: stranger, In: c.Private(stranger), Files: []chattest.File{table}})
	c.exchange(c.dm, "hello")
	equal(c.world, "downloads for a stranger", c.Downloads(), 0)

	album := []chattest.File{picture(8), picture(9), picture(10)}
	request := c.exchangeAs(chattest.Post{User: owner, In: c.dm, Text: "which is best?", Files: album})
	var seen [][]byte
	for _, m := range request.ByRole("user") {
		seen = append(seen, m.Images...)
	}
	equal(c.world, "the model saw the album", slices.EqualFunc(seen, album, func(a []byte, f chattest.File) bool { return bytes.Equal(a, f.Data) }), true)

	c.model.Queue(modeltest.Say("Got the list."))
	c.Say(chattest.Post{User: member, In: c.Private(member), Files: []chattest.File{table}})
	c.see(c.Private(member), "Got the list.")
	saved := regexp.MustCompile(`saved as \S+?(/\.ohmo/people/\w+/attachments/[\w/-]+/my___list_\.csv)`).FindStringSubmatch(c.model.Wait(request.N + 1).Last().Text)
	if saved == nil || c.read(saved[1]) != "milk,2\n" {
		c.Errorf("the file is not in the member's folder under a safe name: %s", c.model.Wait(request.N+1).Last().Text)
	}

	c.write(work("report.txt"), "the key is "+c.model.Key)
	c.write(work("chart.png"), string(album[0].Data))
	send := func(path string) modeltest.Call {
		return modeltest.Calling("send_file", map[string]string{"path": path})
	}
	c.model.Queue(modeltest.Reply{Calls: []modeltest.Call{send("report.txt"), send("chart.png"), send("~/.ohmo/gateway.json")}}, modeltest.Say("Sent them."))
	c.say(owner, c.dm, "send them")
	c.see(c.dm, "Sent them.")
	var sent []string
	for _, m := range c.Messages(c.dm) {
		for _, f := range m.Files {
			sent = append(sent, string(f.Data))
		}
	}
	equal(c.world, "the files arrived", slices.Equal(sent, []string{"the key is [redacted]", string(album[0].Data)}), true)
}

func testTooLarge(c *chat) {
	c.up()
	film := chattest.File{Name: "film.bin", Data: []byte("frames"), Size: 51 << 20}
	request := c.exchangeAs(chattest.Post{User: owner, In: c.dm, Text: "what is this?", Files: []chattest.File{film}})
	c.contains("the request", request.Text("user"), "could not be opened")
	equal(c.world, "notices", strings.Count(c.shown(c.dm), "I left out"), 1)
}

func testVoice(c *chat) {
	c.model.Queue(modeltest.Say("I will **call** the dentist."))
	c.up()
	c.say(owner, c.dm, "/voice")
	c.see(c.dm, "with voice as well as text")
	c.Say(chattest.Post{User: owner, In: c.dm, Files: []chattest.File{voiceNote("call the dentist")}})
	c.contains("the first request", c.model.Wait(1).Last().Text, "call the dentist")
	c.see(c.dm, "I will call the dentist.")
	note := c.await(c.dm, "a voice note", func(m chattest.Message) bool { return len(m.Files) == 1 }).Files[0]
	equal(c.world, "it is the recording, and plays", note.Plays && bytes.Equal(note.Data, mediatest.Voice), true)
	equal(c.world, "it is a voice note, which bots cannot post to Slack", note.Voice, c.Name() != "slack")

	c.write(work("film.mp4"), string(mediatest.Film))
	c.write(work("song.mp3"), string(mediatest.MP3))
	c.model.Queue(modeltest.Use("send_file", `{"path": "film.mp4"}`), modeltest.Use("send_file", `{"path": "song.mp3"}`))
	c.say(owner, c.dm, "send them")
	for name, plays := range map[string]bool{"film.mp4": true, "song.mp3": c.Name() != "feishu"} { // Feishu's player takes only Opus.
		sent := c.await(c.dm, name, func(m chattest.Message) bool { return len(m.Files) == 1 && m.Files[0].Name == name }).Files[0]
		equal(c.world, name+" plays", sent.Plays && !sent.Voice, plays)
	}
}

func testMassMentions(c *chat) {
	const pings = `@everyone @here @channel @someone <!channel> <!here> <@U1> <@1001> <@&1> <at id=all></at> <at user_id="all">x</at>`
	const command = "printf '" + pings + " *a* _b_ [c](https://example.test) &amp;'"
	hold := c.model.Hold(1)
	reply := modeltest.Say("Hello "+pings, " all.").Held(hold)
	reply.Calls = []modeltest.Call{bashCall(command)}
	c.model.Queue(reply)
	c.up()
	team := c.Group()
	c.Say(chattest.Post{User: owner, In: team, Text: "greet them", Mention: true})
	c.see(team, "Hello")
	hold.Release()
	prompt := c.awaitPrompt(team, "Run this command")
	c.contains("the prompt", prompt.Text, command)
	c.Click(owner, prompt, "Deny")
	c.see(team, "Denied by")
	for _, m := range c.Messages(team) {
		if m.Notifies {
			c.Errorf("this message notifies people: %s", m.Text)
		}
	}
}

func testBlocked(c *chat) {
	hold := c.model.Hold(0)
	c.model.Queue(modeltest.Say("Never seen.").Held(hold))
	g := c.up()
	c.say(member, c.Private(member), "hello")
	hold.Wait()
	c.Block(member)
	hold.Release()
	g.waitOutput("cannot be delivered")
	c.exchange(c.dm, "hello")
}

// The owner has never written, so the bot must open their chat itself.
func testMemberRequest(c *chat) {
	c.model.Queue(bash("echo $((6 * 7))"), modeltest.Say("It is 42."))
	c.up()
	c.say(member, c.Private(member), "work it out")
	prompt := c.awaitPrompt(c.dm, "User 2002 asks")
	c.Click(owner, prompt, "Allow once")
	c.see(c.Private(member), "It is 42.")
	c.contains("the result", c.result(2), "42")
	equal(c.world, "the settled message", c.see(c.dm, "Allowed once").ID, prompt.ID)
}
