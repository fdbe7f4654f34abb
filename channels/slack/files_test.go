package slack

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/slacktest"
)

func (f *fixture) download(ref string) (string, error) {
	body, err := f.Download(f.t.Context(), ref)
	if err != nil {
		return "", err
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	return string(data), err
}

func TestAttachmentsAreDescribedAndFetchedOnlyOnRequest(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.start()
		files := []chattest.File{{Name: "a.png", Data: []byte("png"), Picture: true}, {Name: "b.m4a", Data: []byte("sound"), Voice: true}, {Name: "c.html", Data: []byte("<html>")}}
		f.slack.Say(chattest.Post{User: alice, In: f.dm, Text: "look", Files: files})
		attached := f.wantHeard("look")[0].Attachments
		if len(attached) != 3 || f.slack.Downloads() != 0 {
			t.Fatalf("got %+v, after %d downloads", attached, f.slack.Downloads())
		}
		for i, kind := range []string{channels.Photo, channels.VoiceNote, "file"} {
			data, err := f.download(attached[i].Ref)
			if a := attached[i]; err != nil || a.Kind != kind || a.Name != files[i].Name || data != string(files[i].Data) || a.Size != int64(len(data)) {
				t.Errorf("%+v gave %q, %v", a, data, err)
			}
		}
		if _, err := f.download("F0"); !errors.Is(err, channels.ErrGone) {
			t.Errorf("a missing file gave %v", err)
		}
	})
}

func TestADownloadGivesTheTokenToNoOtherServer(t *testing.T) {
	f := newFixture(t, slacktest.New(t))
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "token: ", r.Header.Get("Authorization"))
	}))
	defer other.Close()
	id, err := f.SendFile(t.Context(), channels.Outgoing{To: at(f.dm)}, channels.File{Name: "a", Data: []byte("x")})
	must(t, err)

	f.slack.MoveFile(id, other.URL+"/a")
	if data, err := f.download(id); !errors.Is(err, channels.ErrGone) {
		t.Errorf("another server's file gave %q, %v", data, err)
	}
	f.slack.MoveFile(id, f.slack.URL+"/moved?to="+other.URL)
	if data, err := f.download(id); data != "token: " || err != nil {
		t.Errorf("a redirect gave %q, %v", data, err)
	}
	f.slack.MoveFile(id, f.slack.URL+"/moved?to=/%3Fredir=/moved")
	if data, err := f.download(id); !errors.Is(err, channels.ErrGone) {
		t.Errorf("the sign-in page gave %q, %v", data, err)
	}
}

func TestAFileIsSentOnceEvenIfItsAnswerIsLost(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		thread := f.slack.Thread(f.slack.Group(), alice, "root")
		m, picture := channels.Outgoing{To: at(thread)}, channels.File{Name: "a.png", Data: []byte("\x89PNG\r\n\x1a\n")}
		f.slack.LoseAnswer("a.png")
		if _, err := f.SendFile(t.Context(), m, picture); advice(t, err).Permanent {
			t.Fatalf("a lost answer gave %v", err)
		}
		m.MaybeSentSince = time.Now()
		for _, file := range []channels.File{picture, {Name: "b.txt", Data: []byte("words")}} {
			_, err := f.SendFile(t.Context(), m, file)
			must(t, err)
		}
		if got := f.slack.Messages(thread); len(got) != 2 || got[0].In != thread || !got[0].Files[0].Picture || string(got[1].Files[0].Data) != "words" {
			t.Errorf("got %+v", got)
		}
		if _, err := f.SendFile(t.Context(), m, channels.File{Name: "empty"}); !advice(t, err).Permanent {
			t.Errorf("an empty file gave %v", err)
		}
	})
}

func TestAFileWithoutItsScopeFailsForGoodAndNamesIt(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.slack.Revoke("files:write")
		_, err := f.SendFile(t.Context(), channels.Outgoing{To: at(f.dm)}, channels.File{Name: "a", Data: []byte("x")})
		if !advice(t, err).Permanent || !strings.Contains(err.Error(), "lacks files:write") {
			t.Errorf("got %v", err)
		}
	})
}
