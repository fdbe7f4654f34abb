package feishutest

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

const (
	tokenPrefix = "t-standin-tenant-secret"
	tokenLife   = 2 * time.Hour

	codeBadParameter = 230001
	codeAppThrottled = 99991400
	codeQuotaSpent   = 99991403
)

// route is one of the API's calls. serve runs under the lock.
type route struct {
	// name is for [Server.Calls] and the faults.
	name, pattern, scope string
	serve                func(*Server, *request) *refusal
}

var routes = []route{
	{"token", "POST /open-apis/auth/v3/tenant_access_token/internal", "", (*Server).issueToken},
	{"endpoint", "POST /callback/ws/endpoint", "", (*Server).issueTicket},
	{"bot", "GET /open-apis/bot/v3/info", "", (*Server).describeBot},
	{"scopes", "GET /open-apis/application/v6/scopes", "", (*Server).listScopes},
	{"send", "POST /open-apis/im/v1/messages", "im:message:send_as_bot", (*Server).send},
	{"reply", "POST /open-apis/im/v1/messages/{message}/reply", "im:message:send_as_bot", (*Server).reply},
	{"patch", "PATCH /open-apis/im/v1/messages/{message}", "im:message:update", (*Server).patch},
	{"recall", "DELETE /open-apis/im/v1/messages/{message}", "im:message:send_as_bot", (*Server).recall},
	{"react", "POST /open-apis/im/v1/messages/{message}/reactions", "im:message.reactions:write_only", (*Server).react},
	{"get", "GET /open-apis/im/v1/messages/{message}", "im:message:readonly", (*Server).get},
	{"history", "GET /open-apis/im/v1/messages", "im:message:readonly", (*Server).list},
	{"download", "GET /open-apis/im/v1/messages/{message}/resources/{key}", "im:message:readonly", (*Server).download},
	{"image", "POST /open-apis/im/v1/images", "im:resource", (*Server).uploadImage},
	{"file", "POST /open-apis/im/v1/files", "im:resource", (*Server).uploadFile},
	{"chat", "GET /open-apis/im/v1/chats/{chat}", "im:chat:read", (*Server).describeChat},
	{"chats", "GET /open-apis/im/v1/chats", "im:chat:read", (*Server).listChats},
	{"create chat", "POST /open-apis/im/v1/chats", "im:chat:create", (*Server).createChat},
	{"create card", "POST /open-apis/cardkit/v1/cards", "cardkit:card:write", (*Server).createCard},
	{"stream", "PUT /open-apis/cardkit/v1/cards/{card}/elements/{element}/content", "cardkit:card:write", (*Server).streamText},
	{"card settings", "PATCH /open-apis/cardkit/v1/cards/{card}/settings", "cardkit:card:write", (*Server).setCard},
	{"update card", "PUT /open-apis/cardkit/v1/cards/{card}", "cardkit:card:write", (*Server).updateCard},
}

var allScopes = []string{
	"cardkit:card:write", "im:chat:create", "im:chat:read", "im:message.group_at_msg:readonly", groupScope,
	"im:message.p2p_msg:readonly", "im:message.reactions:write_only", "im:message:readonly", "im:message:send_as_bot",
	"im:message:update", "im:resource",
}

// request is a call, and what to answer it with.
type request struct {
	*http.Request
	body string

	answer object
	file   io.Reader
	hangUp bool
}

type refusal struct {
	code   int
	reason string
	pause  time.Duration
}

func refuse(code int, format string, args ...any) *refusal {
	return &refusal{code: code, reason: fmt.Sprintf(format, args...)}
}

func (r *request) decode(into any) *refusal {
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		return refuse(9499, "Bad Request: the content type is not JSON")
	}
	if err := loopback.DecodeStrictly(r.body, into); err != nil {
		return refuse(9499, "Bad Request: %v", err)
	}
	return nil
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /ws/v2", s.serveSocket)
	mux.HandleFunc("POST /oauth/v1/app/registration", s.serveRegistration)
	for _, route := range routes {
		mux.HandleFunc(route.pattern, func(w http.ResponseWriter, r *http.Request) { s.serveAPI(route, w, r) })
	}
	return mux
}

func (s *Server) serveAPI(route route, w http.ResponseWriter, raw *http.Request) {
	body, err := io.ReadAll(raw.Body)
	if err != nil || !s.UntilFlowing(raw.Context(), route.name) {
		panic(http.ErrAbortHandler)
	}
	raw.Body = io.NopCloser(bytes.NewReader(body))
	r := &request{Request: raw, body: string(body), answer: object{"code": 0, "msg": "success", "data": object{}}}
	no := s.call(route, r)
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	switch {
	case r.hangUp:
		panic(http.ErrAbortHandler)
	case no != nil:
		if no.pause > 0 {
			w.Header().Set("x-ogw-ratelimit-reset", strconv.Itoa(int((no.pause+time.Second-1)/time.Second)))
		}
		w.WriteHeader(status(route, no.code))
		fmt.Fprint(w, encode(object{"code": no.code, "msg": no.reason}))
	case r.file != nil:
		w.Header().Set("Content-Type", "application/octet-stream")
		_, _ = io.Copy(w, r.file)
	default:
		fmt.Fprint(w, encode(r.answer))
	}
}

func status(route route, code int) int {
	switch {
	case code == codeAppThrottled || code == codeQuotaSpent:
		return http.StatusTooManyRequests
	case code >= 500 && code < 600:
		return code
	case route.signsIn():
		return http.StatusOK
	}
	return http.StatusBadRequest
}

func (r route) signsIn() bool { return r.name == "token" || r.name == "endpoint" }

func (s *Server) call(route route, r *request) (no *refusal) {
	defer s.Change()()
	defer func() {
		call := Call{Route: route.name, Body: r.body, At: time.Now()}
		if no != nil {
			call.Code, call.Reason = no.code, no.reason
		}
		s.calls = append(s.calls, call)
	}()
	token, bearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	switch {
	case route.signsIn():
	case !bearer:
		return refuse(99991661, "Missing access token for authorization")
	case time.Now().After(s.tokens[token]):
		return refuse(99991663, "Invalid access token for authorization")
	case s.quotaSpent:
		return refuse(codeQuotaSpent, "This month's API call quota has been exceeded")
	case route.scope != "" && !slices.Contains(s.Scopes, route.scope):
		return refuse(99991672, "Access denied. One of the following scopes is required: [%s]", route.scope)
	}
	if no := s.arranged(route, r); no != nil {
		return no
	}
	return route.serve(s, r)
}

func (s *Server) issueToken(r *request) *refusal {
	var app struct {
		ID     string `json:"app_id"`
		Secret string `json:"app_secret"`
	}
	switch {
	case r.decode(&app) != nil || app.ID != AppID:
		return refuse(10003, "invalid param")
	case app.Secret != AppSecret:
		return refuse(10014, "app secret invalid")
	}
	token := s.newID(tokenPrefix)
	s.tokens[token] = time.Now().Add(tokenLife)
	r.answer = object{"code": 0, "msg": "ok", "tenant_access_token": token, "expire": int(tokenLife.Seconds())}
	return nil
}

func (s *Server) describeBot(r *request) *refusal {
	r.answer = object{"code": 0, "msg": "ok", "bot": object{"activate_status": 2, "app_name": BotName, "open_id": BotOpenID}}
	return nil
}

func (s *Server) listScopes(r *request) *refusal {
	var scopes []object
	for _, name := range allScopes {
		status := 2 // asked for, and not granted
		if slices.Contains(s.Scopes, name) {
			status = 1
		}
		scopes = append(scopes, object{"scope_name": name, "scope_type": "tenant", "grant_status": status})
	}
	r.answer["data"] = object{"scopes": scopes}
	return nil
}

// listChats gives the first page of the bot's groups.
func (s *Server) listChats(r *request) *refusal {
	size, _ := strconv.Atoi(r.FormValue("page_size"))
	var groups []object
	for id, c := range s.chats {
		if c.person == "" {
			groups = append(groups, object{"chat_id": id})
		}
	}
	page := groups[:min(len(groups), cmp.Or(size, 20))]
	r.answer["data"] = object{"items": page, "has_more": len(page) < len(groups)}
	return nil
}

// meter holds the times of the calls in the last second.
type meter []time.Time

func (m *meter) allow(perSecond int) bool {
	*m = slices.DeleteFunc(*m, func(at time.Time) bool { return time.Since(at) >= time.Second })
	if len(*m) >= perSecond {
		return false
	}
	*m = append(*m, time.Now())
	return true
}
