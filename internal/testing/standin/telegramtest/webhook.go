package telegramtest

import (
	"bytes"
	"encoding/json"
	"net/http"
	"regexp"
	"time"
)

type webhookInfo struct {
	URL       string `json:"url"`
	Pending   int    `json:"pending_update_count"`
	ErrorDate int64  `json:"last_error_date,omitempty"`
	Error     string `json:"last_error_message,omitempty"`
	secret    string
}

var secretToken = regexp.MustCompile(`^[A-Za-z0-9_-]{0,256}$`)

func (s *Server) setWebhook(c *Call) *Error {
	if !secretToken.MatchString(c.Params["secret_token"]) {
		return badRequest("secret token contains unallowed characters")
	}
	s.hook = webhookInfo{URL: c.Params["url"], secret: c.Params["secret_token"]}
	s.webhook = s.hook.URL != ""
	return c.decode("allowed_updates", &s.allowed)
}

// CallWebhook posts the unconfirmed updates, in order, to address, which stands
// for wherever the registered URL leads. It stops at the first that is refused,
// and returns the last status.
func (s *Server) CallWebhook(address string) (status int) {
	s.T.Helper()
	s.Await("a webhook", func() bool { return s.hook.URL != "" })
	for s.Unconfirmed() > 0 {
		s.Mu.Lock()
		next, secret := s.updates[0], s.hook.secret
		s.Mu.Unlock()
		var answer struct {
			Method string `json:"method"`
			Click  string `json:"callback_query_id"`
			Text   string `json:"text"`
		}
		req, err := http.NewRequest(http.MethodPost, address, bytes.NewReader(next.json))
		if err != nil {
			s.T.Fatal(err)
		}
		req.Header.Set("X-Telegram-Bot-Api-Secret-Token", secret)
		resp, err := s.Client().Do(req)
		if err != nil {
			s.T.Fatal(err)
		}
		_ = json.NewDecoder(resp.Body).Decode(&answer) // most answers have no body
		resp.Body.Close()

		unlock := s.Change()
		if status = resp.StatusCode; status != http.StatusOK {
			s.hook.ErrorDate, s.hook.Error = time.Now().Unix(), "Wrong response from the webhook: "+resp.Status
			unlock()
			return status
		}
		if s.updates = s.updates[1:]; answer.Method == "answerCallbackQuery" {
			_ = s.answerClick(&Call{Params: map[string]string{"callback_query_id": answer.Click, "text": answer.Text}}) // Telegram tells nobody
		}
		unlock()
	}
	return status
}
