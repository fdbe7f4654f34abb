package telegramtest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// post makes a call with arguments in pairs, and returns its result or why it failed.
func post(ctx context.Context, s *Server, method string, pairs ...string) string {
	query := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		query.Set(pair[0], pair[1])
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL+"/bot"+s.Token+"/"+method+"?"+query.Encode(), nil)
	if err != nil {
		return err.Error()
	}
	resp, err := s.Client().Do(req)
	if err != nil {
		return "no answer"
	}
	defer resp.Body.Close()
	var body struct {
		Result      json.RawMessage
		Description string
	}
	if err := json.NewDecoder(resp.Body).Decode(&body); err != nil {
		return err.Error()
	}
	return fmt.Sprint(resp.StatusCode, " ", body.Description, string(body.Result))
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %.200q, want %q in it", got, want)
	}
}

func TestRefusesWhatTelegramRefuses(t *testing.T) {
	s := New(t)
	s.Open(7)
	s.Block(8)
	send := func(pairs ...string) string {
		return post(t.Context(), s, "sendMessage", append([]string{"chat_id", "7", "parse_mode", "HTML", "text", "hello"}, pairs...)...)
	}
	expect(t, send(), "200")
	expect(t, send("text", "<b>"+strings.Repeat("😀", 2048)+"</b>"), "200")
	expect(t, send("text", strings.Repeat("😀", 2048)+"!"), "too long")
	expect(t, send("text", "<b> </b>"), "text is empty")
	for _, bad := range []string{
		"a<br>b", "a < b", "a > b", "a &nbsp; b", "<b>a", "a</b>", "<b><i>a</b></i>", "<a>a</a>",
		"<code><b>a</b></code>", "<b><pre>a</pre></b>", "<blockquote><blockquote>a</blockquote></blockquote>",
	} {
		expect(t, send("text", bad), "can't parse entities")
	}
	expect(t, send("reply_markup", `{"inline_keyboard":[[{"text":"a","callback_data":"`+strings.Repeat("x", 65)+`"}]]}`), "BUTTON_DATA_INVALID")
	expect(t, send("reply_parameters", `{"message_id":99}`), "replied not found")
	expect(t, send("message_thread_id", "58"), "thread not found")
	expect(t, send("chat_id", "8"), "403")
	expect(t, send("chat_id", "9"), "chat not found")
	edit := []string{"chat_id", "7", "parse_mode", "HTML", "text", "hello", "message_id"}
	expect(t, post(t.Context(), s, "editMessageText", append(edit, "1")...), "not modified")
	expect(t, post(t.Context(), s, "editMessageText", append(edit, "99")...), "not found")
	wrong := New(t)
	wrong.URL, wrong.Token = s.URL, "1:wrong"
	expect(t, post(t.Context(), wrong, "getMe"), "401")
}

func TestOnlyMentionsOutsideCodeNotify(t *testing.T) {
	s := New(t)
	s.Open(7)
	post(t.Context(), s, "sendMessage", "chat_id", "7", "parse_mode", "HTML", "text", "😀 <b>@</b>first <code>@second</code> desk@example.test")
	if got := s.WaitFor(7, "@first").Mentions; !slices.Equal(got, []string{"first"}) {
		t.Errorf("notified %q, want only first", got)
	}
}

func TestUpdatesRepeatUntilConfirmedAndHaveOnePoller(t *testing.T) {
	s := New(t)
	s.Say(7, "hello")
	expect(t, post(t.Context(), s, "getUpdates"), "hello")
	expect(t, post(t.Context(), s, "getUpdates"), "hello")
	first := make(chan string)
	go func() { first <- post(t.Context(), s, "getUpdates", "offset", "2", "timeout", "50") }()
	s.WaitConfirmed()
	expect(t, post(t.Context(), s, "getUpdates"), "200 []")
	expect(t, <-first, "409")
}

func TestRetryAfterIsEnforced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := NewInMemory(t)
		s.Open(7)
		s.On(Match{Skip: 1, Times: 1}).Fail(TooManyRequests(25))
		send := func() string { return post(t.Context(), s, "sendMessage", "chat_id", "7", "text", "hello") }
		expect(t, send(), "200")
		expect(t, send(), "retry after 25")
		time.Sleep(20 * time.Second)
		expect(t, send(), "retry after 5")
		time.Sleep(5 * time.Second)
		expect(t, send(), "200")
		if got := s.Violations(); len(got) != 1 {
			t.Errorf("violations: %v, want one", got)
		}
	})
}

func TestFaultsDifferInWhatIsCarriedOut(t *testing.T) {
	for _, tc := range []struct {
		name          string
		fault         func(Rule) *Fault
		before, after int
		answer        string
	}{
		{"hang", Rule.Hang, 0, 0, "no answer"},
		{"drop", Rule.Drop, 1, 1, "no answer"},
		{"hold", Rule.Hold, 0, 1, "200"},
		{"hold the answer", Rule.HoldAnswer, 1, 1, "200"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := NewInMemory(t)
				s.Open(7)
				fault := tc.fault(s.On(Match{Method: "sendMessage"}))
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				answer := make(chan string)
				go func() { answer <- post(ctx, s, "sendMessage", "chat_id", "7", "text", "hello") }()
				fault.Wait()
				before := len(s.Messages(7))
				fault.Clear()
				expect(t, <-answer, tc.answer)
				if after := len(s.Messages(7)); before != tc.before || after != tc.after {
					t.Errorf("%d messages, then %d; want %d, then %d", before, after, tc.before, tc.after)
				}
			})
		})
	}
}
