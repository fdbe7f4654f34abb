package proxy

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/transform"

	"github.com/ohmo-dev/ohmo/harness/permit"
)

var placeholderKey = sync.OnceValue(rand.Text)

// Placeholder is what a command gets in a secret's place. It holds for as long as this
// process runs, and is the same in a URL, in JSON and in a shell.
func Placeholder(secret permit.Secret) string {
	mac := hmac.New(sha256.New, []byte(placeholderKey()))
	mac.Write([]byte(secret.Name))
	return fmt.Sprintf("ohmo-placeholder-%x", mac.Sum(nil)[:12])
}

func (s *Session) secretsFor(destination string) []permit.Secret {
	return slices.DeleteFunc(slices.Clone(s.rules.Secrets), func(secret permit.Secret) bool {
		return secret.Value == "" || slices.Contains(secret.Hosts, permit.AnyHost) || !permit.Reaches(secret.Hosts, destination)
	})
}

// sendWithSecrets puts the values into a request, and takes them out of its answer.
func (s *Session) sendWithSecrets(r *http.Request, secrets []permit.Secret) (*http.Response, error) {
	scrub := putIn(r, secrets)
	// An answer can be scrubbed only if it is whole, plain and HTTP. The transport asks for gzip, and undoes it.
	for _, name := range []string{"Accept-Encoding", "Range", "Upgrade", "Connection"} {
		r.Header.Del(name)
	}
	answer, err := s.send(r)
	if errors.Is(err, errRefused) {
		return nil, err
	} else if err != nil {
		return nil, errors.New(scrub.text(err.Error()))
	}
	if encoding := answer.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" && r.Method != http.MethodHead ||
		answer.StatusCode == http.StatusSwitchingProtocols {
		answer.Body.Close()
		return nil, errors.New("the answer is in a form that the sandbox cannot check for the secret")
	}
	clean := &http.Response{StatusCode: answer.StatusCode, Header: http.Header{}, ContentLength: -1, Request: r}
	for name, values := range answer.Header {
		for _, value := range values {
			clean.Header.Add(name, scrub.text(value))
		}
	}
	if r.Method != http.MethodHead {
		clean.Header.Del("Content-Length")
	}
	clean.Body = struct {
		io.Reader
		io.Closer
	}{transform.NewReader(answer.Body, scrub), answer.Body}
	return clean, nil
}

// putIn changes a request's headers, path and query, and returns what undoes that in an answer.
// The body is left alone, since a host may publish it.
func putIn(r *http.Request, secrets []permit.Secret) (scrub scrubber) {
	var plain, inQuery, inPath []string
	for _, secret := range secrets {
		placeholder, value := Placeholder(secret), secret.Value
		plain, inQuery, inPath = append(plain, placeholder, value), append(inQuery, placeholder, url.QueryEscape(value)), append(inPath, placeholder, url.PathEscape(value))
		quoted, _ := json.Marshal(value) // A string cannot fail.
		inJSON := string(quoted[1 : len(quoted)-1])
		for _, form := range []string{value, url.QueryEscape(value), url.PathEscape(value), inJSON, strings.ReplaceAll(inJSON, "/", `\/`)} {
			scrub.add(form, placeholder)
		}
	}
	swap := strings.NewReplacer(plain...).Replace
	for _, values := range r.Header {
		for i, value := range values {
			values[i] = swap(value)
			scheme, encoded, _ := strings.Cut(value, " ")
			if pair, err := base64.StdEncoding.DecodeString(encoded); err == nil && strings.EqualFold(scheme, "Basic") && swap(string(pair)) != string(pair) {
				swapped := base64.StdEncoding.EncodeToString([]byte(swap(string(pair))))
				values[i] = scheme + " " + swapped
				scrub.add(strings.TrimRight(swapped, "="), strings.TrimRight(encoded, "="))
			}
		}
	}
	r.URL.RawQuery = strings.NewReplacer(inQuery...).Replace(r.URL.RawQuery)
	r.URL.Path, r.URL.RawPath = swap(r.URL.Path), strings.NewReplacer(inPath...).Replace(r.URL.EscapedPath())
	return scrub
}
