package telegramtest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Call is one request from the bot.
type Call struct {
	At     time.Time
	Method string
	// Chat is 0 for a call that names none.
	Chat int64
	// Params holds the arguments as text, and nested ones as JSON.
	Params map[string]string
	// Done is false while the call waits. Err is nil if it succeeded.
	Done bool
	Err  *Error

	file *File
}

func (c Call) String() string {
	outcome := "ok"
	switch {
	case !c.Done:
		outcome = "waiting"
	case c.Err != nil:
		outcome = fmt.Sprint(c.Err.Code, " ", c.Err.Description)
	}
	return fmt.Sprintf("%s %s chat=%d %.60q: %s", c.At.Format("15:04:05.000"), c.Method, c.Chat, c.Params["text"], outcome)
}

// Match picks calls. A field left empty matches all.
type Match struct {
	Method string
	Chat   int64
	// Text is looked for in the text as sent, markup included.
	Text string
	// HTML picks only calls that ask for their text to be parsed.
	HTML bool
	// Skip passes over that many matching calls first.
	Skip int
	// Times is how many calls a fault hits; 0 means all, until it is cleared.
	Times int
}

func (m Match) matches(c *Call) bool {
	return (m.Method == "" || m.Method == c.Method) && (m.Chat == 0 || m.Chat == c.Chat) &&
		strings.Contains(c.Params["text"], m.Text) && (!m.HTML || c.Params["parse_mode"] != "")
}

// Calls returns the calls of the given methods, or all calls, in order of arrival.
func (s *Server) Calls(methods ...string) []Call {
	s.Mu.Lock()
	defer s.Mu.Unlock()
	var calls []Call
	for _, c := range s.calls {
		if len(methods) == 0 || slices.Contains(methods, c.Method) {
			calls = append(calls, *c)
		}
	}
	return calls
}

// readCall takes the arguments in any of the API's encodings.
func readCall(r *http.Request, method string) (*Call, *Error) {
	c := &Call{At: time.Now(), Method: method, Params: map[string]string{}}
	// The server notices that a caller has gone only once the body has been read whole.
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return c, &dropped
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	if strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		err = c.readJSON(body)
	} else {
		err = c.readForm(r, int64(len(body)))
	}
	if err != nil {
		return c, badRequest(err.Error())
	}
	c.Chat = c.number("chat_id")
	return c, nil
}

func (c *Call) readJSON(body []byte) error {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(body, &fields); err != nil {
		return err
	}
	for key, raw := range fields {
		var text string
		if json.Unmarshal(raw, &text) != nil {
			text = string(raw)
		}
		c.Params[key] = text
	}
	return nil
}

func (c *Call) readForm(r *http.Request, size int64) error {
	if err := r.ParseMultipartForm(size); err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return err
	}
	for key := range r.Form {
		c.Params[key] = r.Form.Get(key)
	}
	field := strings.ToLower(strings.TrimPrefix(c.Method, "send"))
	if r.MultipartForm == nil || len(r.MultipartForm.File[field]) == 0 {
		return nil
	}
	upload, header, err := r.FormFile(field)
	if err != nil {
		return err
	}
	defer upload.Close()
	c.file = &File{Name: header.Filename}
	c.file.Data, err = io.ReadAll(upload)
	return err
}

func (c *Call) number(key string) int64 {
	n, _ := strconv.ParseInt(c.Params[key], 10, 64)
	return n
}

// decode reads a nested argument, if it was given.
func (c *Call) decode(key string, into any) *Error {
	if raw, ok := c.Params[key]; ok && (raw == "null" || json.Unmarshal([]byte(raw), into) != nil) {
		return badRequest("can't parse " + key + " JSON object")
	}
	return nil
}
