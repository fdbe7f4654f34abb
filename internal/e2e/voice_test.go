//go:build unix

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

func voiceNote(words string) chattest.File {
	return chattest.File{Name: "voice.ogg", Data: modeltest.Speech(words), Voice: true}
}

func (w *world) sayAloud(words string) {
	w.tg.Say(owner, "", telegramtest.Attaching(voiceNote(words), ""))
}

func (w *world) awaitFile() chattest.File {
	return *w.tg.WaitMessage(owner, "a file", func(m telegramtest.Message) bool { return m.From == telegramtest.BotID && m.File != nil }).File
}

func TestVoiceIsAnsweredWithVoiceOnceAndPaidFor(t *testing.T) {
	w := onSQLite(t).configure(`"speech": {"model": "gpt-audio-1.5"}`)
	g := w.start()
	w.reply(owner, "/voice on", "with voice as well as text")
	w.ask(owner)
	held := w.tg.On(telegramtest.Match{Method: "sendVoice"}).Hold()
	w.model.Queue(modeltest.Say("The key is " + w.model.Key + "."))
	w.sayAloud("what is the key?")
	held.Wait()
	g.kill()
	held.Clear()
	w.start()
	equal(w, "it is a voice note", w.awaitFile().Voice, true)
	w.reply(owner, "/voice", "in text")
	w.model.Queue(modeltest.Say("Only in writing."))
	w.sayAloud("and now?")
	w.tg.WaitFor(owner, "Only in writing.")
	want := []modeltest.AudioCall{
		{Path: "/v1/audio/transcriptions", Model: "gpt-transcribe", Text: "what is the key?"},
		{Path: "/v1/chat/completions", Model: "gpt-audio-1.5", Text: "The key is [redacted]."},
		{Path: "/v1/audio/transcriptions", Model: "gpt-transcribe", Text: "and now?"},
	}
	equal(w, "the requests", fmt.Sprint(w.model.AudioCalls()), fmt.Sprint(want))
	usage, _ := w.ohmo("usage")
	w.contains("the usage", strings.Join(strings.Fields(usage), " "), "speech 1 100 0 1,000 $0.0643", "transcription 2 0 0 0 $0.0180")
}

func TestSpeakSendsAFileToSomeoneWhoTakesNoVoiceNotes(t *testing.T) {
	w := onSQLite(t)
	w.tg.On(telegramtest.Match{Method: "sendVoice"}).Fail(telegramtest.Error{Code: 400, Description: "Bad Request: VOICE_MESSAGES_FORBIDDEN"})
	w.model.Queue(modeltest.Use("speak", map[string]string{"text": strings.Repeat("好", 4097)}), modeltest.Use("speak", `{"text": "Good morning."}`))
	w.start()
	w.tg.Say(owner, "say hello")
	w.contains("the first result", w.result(2), "4097 characters")
	equal(w, "the file", w.awaitFile().Name, "voice.ogg")
	equal(w, "what was spoken", slices.Equal(w.model.AudioCalls(), []modeltest.AudioCall{{Path: "/v1/audio/speech", Model: "tts-1", Text: "Good morning."}}), true)
}

func TestAnAnswerArrivesThoughItCannotBeSpoken(t *testing.T) {
	w := onSQLite(t)
	w.configure(fmt.Sprintf(`"speech": {"base_url": %q, "api_key": "sk-a-wrong-key-1234"}`, w.model.BaseURL))
	w.model.Queue(modeltest.Say("At nine."))
	w.start()
	w.reply(owner, "/voice", "with voice as well as text")
	w.sayAloud("when?")
	w.tg.WaitFor(owner, "it refused the key from speech.api_key")
	w.shownOnce("At nine.")
}

func TestWithoutAnOpenAIKeyVoiceNamesItsCommand(t *testing.T) {
	w := onSQLite(t)
	w.env = append(w.env, "OPENAI_API_KEY=", "OPENAI_BASE_URL=", "ANTHROPIC_API_KEY="+w.model.Key, "ANTHROPIC_BASE_URL="+w.model.URL)
	w.model.Queue(modeltest.Use("speak", `{"text": "Hello."}`))
	w.start()
	w.sayAloud("hello")
	w.tg.WaitFor(owner, "ohmo config set transcription.api_key")
	w.reply(owner, "/voice", "ohmo config set speech.api_key")
	w.tg.Say(owner, "say hello")
	w.contains("the result", w.result(2), "ohmo config set speech.api_key")
}
