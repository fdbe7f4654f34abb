package discordtest

import (
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

// call is a request whose body has been read. Handlers run under the lock.
type call struct {
	*http.Request
	body   []byte
	header http.Header // of the answer
	room   *room
}

// refusal is an error answer. Any other answer is sent as JSON with a 200, and nil is a 204.
type refusal struct {
	status     int
	Code       int     `json:"code"`
	Message    string  `json:"message"`
	RetryAfter float64 `json:"retry_after,omitempty"`
}

// hangUp is the answer that never arrives.
type hangUp struct{}

func refuse(status, code int, message string) *refusal {
	return &refusal{status: status, Code: code, Message: message}
}

func invalid(field string) *refusal { return refuse(400, 50035, "Invalid Form Body: "+field) }

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	for route, handler := range map[string]func(*call) any{
		"GET /gateway/bot":         s.gateway,
		"GET /users/@me":           func(*call) any { return bot },
		"GET /applications/@me":    s.application,
		"POST /users/@me/channels": s.openPrivate,

		"GET /guilds/" + GuildID + "/roles":        func(*call) any { return roles },
		"GET /applications/" + AppID + "/commands": func(*call) any { return append([]command{}, s.commands...) },
		"PUT /applications/" + AppID + "/commands": s.setCommands,

		"GET /channels/{room}":                  func(c *call) any { return c.room },
		"POST /channels/{room}/typing":          func(*call) any { s.stats.Typing++; return nil },
		"GET /channels/{room}/messages":         s.history,
		"POST /channels/{room}/messages":        s.create,
		"GET /channels/{room}/messages/{id}":    s.get,
		"PATCH /channels/{room}/messages/{id}":  s.edit,
		"DELETE /channels/{room}/messages/{id}": s.remove,

		"POST /interactions/{id}/{token}/callback":                 s.callback,
		"POST /webhooks/" + AppID + "/{token}":                     s.followUp,
		"PATCH /webhooks/" + AppID + "/{token}/messages/@original": s.followUp,
	} {
		mux.HandleFunc(strings.Replace(route, " ", " /api/v10", 1), s.serve(handler))
	}
	mux.HandleFunc("/api/", s.serve(func(*call) any { return refuse(404, 0, "404: Not Found") }))
	mux.HandleFunc("GET /socket", s.serveSocket)
	mux.HandleFunc("GET /resume", s.serveSocket)
	mux.HandleFunc("GET /attachments/{room}/{id}", s.serveFile)
	return mux
}

func (s *Server) serve(handler func(*call) any) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		unlock := s.Change()
		answer := s.admit(&call{Request: r, body: body, header: w.Header()}, handler)
		data := loopback.JSON(answer)
		unlock()
		w.Header().Set("Content-Type", "application/json")
		switch answer := answer.(type) {
		case nil:
			w.WriteHeader(http.StatusNoContent)
			return
		case hangUp:
			panic(http.ErrAbortHandler)
		case *refusal:
			w.WriteHeader(answer.status)
		}
		_, _ = w.Write(data)
	}
}

func (s *Server) admit(c *call, handler func(*call) any) any {
	c.room = s.rooms[c.PathValue("room")]
	switch {
	case !strings.HasPrefix(c.UserAgent(), "DiscordBot ("):
		return refuse(403, 40333, "internal network error")
	case c.PathValue("token") == "" && c.Header.Get("Authorization") != "Bot "+Token:
		return refuse(401, 0, "401: Unauthorized")
	case c.PathValue("room") != "" && c.room == nil:
		return refuse(404, 10003, "Unknown Channel")
	}
	return handler(c)
}

func (c *call) decode(v any) bool {
	return c.Header.Get("Content-Type") == "application/json" && json.Unmarshal(c.body, v) == nil
}

func (s *Server) gateway(*call) any {
	const day = 24 * time.Hour
	used := s.faults.LoginsUsed
	for _, at := range s.stats.Logins {
		if time.Since(at) < day {
			used++
		}
	}
	return object{"url": s.socketURL("/socket"), "shards": 1, "session_start_limit": object{
		"total": 1000, "remaining": max(1000-used, 0), "reset_after": (day - time.Since(s.began)%day).Milliseconds(), "max_concurrency": 1,
	}}
}

func (s *Server) application(*call) any {
	if s.faults.NoContentIntent {
		return object{"id": AppID, "flags": 0}
	}
	return object{"id": AppID, "flags": 1 << 19}
}

func (s *Server) openPrivate(c *call) any {
	var body struct {
		Recipient string `json:"recipient_id"`
	}
	if !c.decode(&body) || number(body.Recipient) < userBase || number(body.Recipient) >= number(BotID) {
		return refuse(400, 50033, "Invalid Recipient(s)")
	}
	return s.private(body.Recipient)
}

func (s *Server) private(with string) *room {
	for _, r := range s.rooms {
		if r.with == with {
			return r
		}
	}
	r := &room{ID: s.newID(), Type: roomPrivate, with: with}
	s.rooms[r.ID] = r
	return r
}

// Where an application can be installed.
const installServer, installUser = 0, 1

// command is a slash command, or one of its options.
type command struct {
	ID          string    `json:"id,omitempty"`
	Type        int       `json:"type"`
	Name        string    `json:"name"`
	Description string    `json:"description"`
	Required    bool      `json:"required,omitempty"`
	Options     []command `json:"options,omitempty"`
	Installs    []int     `json:"integration_types,omitempty"`
}

var commandName = regexp.MustCompile(`^[-_\p{Ll}\p{Lo}\p{N}]{1,32}$`)

func validCommands(list []command, most int) bool {
	seen := map[string]bool{}
	for _, c := range list {
		if seen[c.Name] || !commandName.MatchString(c.Name) || !within(c.Description, 100) || !validCommands(c.Options, 25) {
			return false
		}
		seen[c.Name] = true
	}
	return len(list) <= most
}

func within(text string, most int) bool { return text != "" && utf8.RuneCountInString(text) <= most }

func (s *Server) setCommands(c *call) any {
	var list []command
	if !c.decode(&list) || list == nil || !validCommands(list, 100) {
		return invalid("commands")
	}
	slices.Reverse(list) // Discord promises no order
	s.commands, s.stats.Commands = list, nil
	s.stats.MenuWrites++
	for i := range list {
		list[i].ID = s.newID()
		if list[i].Installs == nil {
			list[i].Installs = []int{installServer, installUser} // as for a new application
		}
		s.stats.UserInstalls = s.stats.UserInstalls || slices.Contains(list[i].Installs, installUser)
		s.stats.Commands = append(s.stats.Commands, list[i].Name)
	}
	slices.Sort(s.stats.Commands)
	return list
}
