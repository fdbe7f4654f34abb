package web

import (
	"encoding/json"
	"errors"
	"fmt"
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
	var err error = &http.MaxBytesError{Limit: limit}
	if r.ContentLength <= limit {
		err = json.NewDecoder(http.MaxBytesReader(w, r.Body, limit)).Decode(into)
	}
	if errors.As(err, new(*http.MaxBytesError)) {
		Fail(w, http.StatusRequestEntityTooLarge, fmt.Sprintf("the body may have at most %d bytes", limit))
	} else if err != nil {
		Fail(w, http.StatusBadRequest, "the body is not the JSON that this route takes: "+err.Error())
	}
	return err == nil
}
