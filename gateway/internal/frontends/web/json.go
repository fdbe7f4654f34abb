package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
)

func respond[T any](w http.ResponseWriter, code int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(body) // the client has gone
}

// Failure is the body of an API's error.
type Failure struct {
	Error string `json:"error"`
}

// Fail answers with an error.
func Fail(w http.ResponseWriter, code int, reason string) { respond(w, code, Failure{reason}) }

// Unavailable answers that the request may be made again.
func Unavailable(w http.ResponseWriter) {
	Fail(w, http.StatusServiceUnavailable, "the gateway cannot reach its database or its disk, or is stopping; try again")
}

// Answer sends body, unless there is an error: that is taken to be the database's, and is not shown.
func Answer[T any](w http.ResponseWriter, body T, err error) {
	if err != nil {
		Unavailable(w)
		return
	}
	respond(w, http.StatusOK, body)
}

// Read decodes a JSON body of up to limit bytes. If it cannot, it has answered.
func Read[T any](w http.ResponseWriter, r *http.Request, limit int64, into *T) bool {
	err := json.NewDecoder(Body(w, r, limit)).Decode(into)
	if err != nil {
		RefuseBody(w, err)
	}
	return err == nil
}

// Body returns a request's body, which fails past limit bytes: unread, if it is declared to be longer.
func Body(w http.ResponseWriter, r *http.Request, limit int64) io.Reader {
	if r.ContentLength > limit {
		return overLimit{&http.MaxBytesError{Limit: limit}}
	}
	return http.MaxBytesReader(w, r.Body, limit)
}

type overLimit struct{ err error }

func (o overLimit) Read([]byte) (int, error) { return 0, o.err }

// RefuseBody answers an error in reading or decoding a [Body].
func RefuseBody(w http.ResponseWriter, err error) {
	if tooLong, ok := errors.AsType[*http.MaxBytesError](err); ok {
		Fail(w, http.StatusRequestEntityTooLarge, fmt.Sprintf("the body may have at most %d bytes", tooLong.Limit))
		return
	}
	Fail(w, http.StatusBadRequest, "the body is not the JSON that this route takes: "+err.Error())
}
