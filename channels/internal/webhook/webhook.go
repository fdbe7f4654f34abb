// Package webhook holds the checks that come before any webhook's body is parsed.
package webhook

import (
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"
)

const (
	maxBody = 1 << 20
	maxSkew = 5 * time.Minute
)

// Body reads a POST's body. If it cannot, or the body is over 1 MB, it answers
// the request and reports false.
func Body(w http.ResponseWriter, r *http.Request) ([]byte, bool) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "this route takes only POST", http.StatusMethodNotAllowed)
		return nil, false
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, "the body is over 1 MB", http.StatusRequestEntityTooLarge)
	} else if err != nil {
		http.Error(w, "the body broke off", http.StatusBadRequest)
	}
	return body, err == nil
}

// Fresh reports whether a timestamp, in Unix seconds, is within five minutes of now.
func Fresh(timestamp string) bool {
	seconds, err := strconv.ParseInt(timestamp, 10, 64)
	return err == nil && time.Since(time.Unix(seconds, 0)).Abs() <= maxSkew
}
