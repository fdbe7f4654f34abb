package discord

import (
	"errors"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/testing/mediatest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/discordtest"
)

func TestAttachmentsCanBeFetchedAfterTheirLinksExpire(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		kill := f.start()
		files := []chattest.File{{Name: "a.png", Data: []byte("pixels"), Picture: true}, {Name: "b.csv", Data: []byte("milk,2")}, {Name: "c.ogg", Data: []byte("sound"), Voice: true}}
		id := f.discord.Say(chattest.Post{User: alice, In: f.dm, Text: "look", Files: files[:2]})
		f.discord.Say(chattest.Post{User: alice, In: f.dm, Files: files[2:]})
		heard := f.wantHeard("look", "")
		same(t, "downloads so far", f.discord.Downloads(), 0)
		kill()
		pass(48 * time.Hour)
		attached := slices.Concat(heard[0].Attachments, heard[1].Attachments)
		for i, kind := range []string{channels.Photo, "file", channels.VoiceNote} {
			same(t, "the attachment", attached[i], channels.Attachment{Kind: kind, Name: files[i].Name, Ref: attached[i].Ref, Size: int64(len(files[i].Data))})
			body, err := f.Download(t.Context(), attached[i].Ref)
			must(t, err)
			data, err := io.ReadAll(body)
			must(t, errors.Join(err, body.Close()))
			same(t, "its data", data, files[i].Data)
		}
		must(t, f.Delete(t.Context(), at(f.dm), id))
		for _, ref := range []string{attached[0].Ref, "nonsense"} {
			if _, err := f.Download(t.Context(), ref); !errors.Is(err, channels.ErrGone) {
				t.Errorf("%s: %v", ref, err)
			}
		}
	})
}

func TestAFileIsSentOnce(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		m, file := channels.Outgoing{To: at(f.dm), Key: "key"}, channels.File{Name: `a "chart".png`, Data: []byte("pixels")}
		began := time.Now()
		for _, wait := range []time.Duration{time.Second, time.Hour, 0} {
			id, err := f.SendFile(t.Context(), m, file)
			must(t, err)
			same(t, "the chat", f.discord.Messages(f.dm), []chattest.Message{{ID: id, In: f.dm, Files: []chattest.File{{Name: file.Name, Data: file.Data, Picture: true}}}})
			m.MaybeSentSince = began
			f.configure(func(*Config) {})
			pass(wait)
		}
	})
}

func TestOnlyAFileOverTheLimitFailsForGood(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		film := make([]byte, 20<<20+1)
		_, err := f.SendFile(t.Context(), channels.Outgoing{To: at(f.dm)}, channels.File{Name: "film.bin", Data: film[1:]})
		must(t, err)
		_, err = f.SendFile(t.Context(), channels.Outgoing{To: at(f.dm)}, channels.File{Name: "film.bin", Data: film})
		if !advice(t, err).Permanent || !errors.Is(err, channels.ErrTooLarge) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAVoiceNoteGoesAsAFileWhereVoiceMessagesAreForbidden(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.discord.SetFaults(discordtest.Faults{NoVoice: true})
		id, err := f.SendFile(t.Context(), channels.Outgoing{To: at(f.dm), Key: "key"}, channels.File{Name: "voice.ogg", Data: mediatest.Voice})
		must(t, err)
		same(t, "the chat", f.discord.Messages(f.dm), []chattest.Message{{ID: id, In: f.dm, Files: []chattest.File{{Name: "voice.ogg", Data: mediatest.Voice, Plays: true}}}})
	})
}
