package slacktest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// reply is an answer's JSON. One with "error" is a refusal.
type reply map[string]any

func refusal(code string) reply { return reply{"error": code} }

// request is a call in progress.
type request struct {
	url.Values
	method     string
	retryAfter time.Duration
	lost       bool
}

// methods holds each method with the scope it needs. The scopes that differ by
// the kind of chat are stood for by those for private chats.
var methods = map[string]struct {
	scope string
	run   func(*Server, *request) reply
}{
	"auth.test":                    {"", (*Server).authTest},
	"apps.connections.open":        {"connections:write", (*Server).openConnection},
	"users.info":                   {"users:read", (*Server).userInfo},
	"users.conversations":          {"im:read", (*Server).listChats},
	"conversations.info":           {"im:read", (*Server).chatInfo},
	"conversations.open":           {"im:write", (*Server).openChat},
	"conversations.history":        {"im:history", (*Server).history},
	"conversations.replies":        {"im:history", (*Server).history},
	"chat.postMessage":             {"chat:write", (*Server).post},
	"chat.postEphemeral":           {"chat:write", (*Server).postEphemeral},
	"chat.update":                  {"chat:write", (*Server).update},
	"chat.delete":                  {"chat:write", (*Server).remove},
	"chat.startStream":             {"chat:write", (*Server).startStream},
	"chat.appendStream":            {"chat:write", (*Server).continueStream},
	"chat.stopStream":              {"chat:write", (*Server).continueStream},
	"assistant.threads.setStatus":  {"chat:write", (*Server).setStatus},
	"reactions.remove":             {"reactions:write", (*Server).react},
	"reactions.add":                {"reactions:write", (*Server).react},
	"files.info":                   {"files:read", (*Server).fileInfo},
	"files.getUploadURLExternal":   {"files:write", (*Server).startUpload},
	"files.completeUploadExternal": {"files:write", (*Server).completeUpload},
}

func allScopes() []string {
	return strings.Fields(`app_mentions:read channels:history channels:read chat:write commands connections:write files:read files:write
		groups:history groups:read im:history im:read im:write mpim:history mpim:read reactions:read reactions:write users:read`)
}

func (s *Server) serveAPI(w http.ResponseWriter, r *http.Request) {
	req := &request{method: r.PathValue("method"), retryAfter: time.Second}
	if r.ParseForm() != nil || !s.UntilFlowing(r.Context(), req.method) {
		http.Error(w, "bad request", http.StatusBadRequest)
		return
	}
	req.Values = r.PostForm
	unlock := s.Change()
	answer := s.run(req, cmp.Or(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), req.Get("token")))
	code, _ := answer["error"].(string)
	answer["ok"] = code == ""
	s.calls = append(s.calls, Call{Method: req.method, Form: req.Values, At: time.Now(), Error: code})
	body, _ := json.Marshal(answer)
	w.Header().Set("X-OAuth-Scopes", strings.Join(s.Scopes, ","))
	unlock()
	if req.lost {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	if code == "ratelimited" {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(req.retryAfter.Seconds()))))
		w.WriteHeader(http.StatusTooManyRequests)
	}
	_, _ = w.Write(body)
}

func (s *Server) run(r *request, token string) reply {
	method, known := methods[r.method]
	switch {
	case !known:
		return refusal("unknown_method")
	case token == "":
		return refusal("not_authed")
	case token != BotToken && token != AppToken:
		return refusal("invalid_auth")
	case (token == AppToken) != (r.method == "apps.connections.open"):
		return refusal("not_allowed_token_type")
	case method.scope != "" && !slices.Contains(s.Scopes, method.scope):
		return reply{"error": "missing_scope", "needed": method.scope}
	}
	if code := s.TakeRefusal(r.method); code != "" {
		return refusal(code)
	}
	return method.run(s, r)
}

func (s *Server) authTest(*request) reply {
	return reply{"user": "ohmo", "user_id": BotUser, "bot_id": botID, "team": "Stand-in", "team_id": "T00000001"}
}

func (s *Server) openConnection(*request) reply {
	ticket := s.newID("ticket")
	s.tickets[ticket] = true
	return reply{"url": "ws" + strings.TrimPrefix(s.URL, "http") + "/link?ticket=" + ticket}
}

func userNumber(id string) (n int, ok bool) {
	_, err := fmt.Sscanf(id, "U%08d", &n)
	return n, err == nil
}

func (s *Server) userInfo(r *request) reply {
	n, ok := userNumber(r.Get("user"))
	if !ok {
		return refusal("user_not_found")
	}
	user := reply{"id": r.Get("user"), "name": fmt.Sprint("user", n), "tz": "Europe/London", "profile": reply{"display_name": fmt.Sprint("User ", n)}}
	if r.flag("include_locale") {
		user["locale"] = "en-GB"
	}
	return reply{"user": user}
}

func (r *request) flag(name string) bool { return r.Get(name) == "1" || r.Get(name) == "true" }
