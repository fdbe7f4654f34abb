// Package modelapi makes requests to model services as their SDKs do. It stands in
// for the SDKs' root packages, whose init functions keep the types of every API
// in the program, which nearly doubles its size.
package modelapi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"net/url"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/network/httpclient"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/version"
)

// maxRefusalBytes is how much of an HTTP error is read.
const maxRefusalBytes = 64 << 10

// Service is an API at an address.
type Service struct {
	Base url.URL
	HTTP *http.Client
	// Header goes with every request.
	Header http.Header
	// KeyHeader, if set, carries the key besides the bearer token.
	KeyHeader string
}

// IsLocal reports whether the service is on this machine or a private network.
func (s Service) IsLocal() bool { return httpclient.IsLocal(s.Base.String()) }

// Body is what a request sends. The zero Body is none.
type Body struct {
	Type string
	Data []byte
}

// JSON is a body that has been encoded.
func JSON(data []byte) Body { return Body{"application/json", data} }

// Refusal is an HTTP error.
type Refusal struct {
	Status int
	Header http.Header
	Body   []byte
}

func (r *Refusal) Error() string {
	var said struct{ Error struct{ Message string } }
	_ = json.Unmarshal(r.Body, &said) // Any other shape is quoted as it is.
	return fmt.Sprintf("the service answered HTTP %d: %s", r.Status, clip.Line(clip.Valid(cmp.Or(said.Error.Message, string(r.Body))), 500))
}

// IsNotOffered reports whether the service lacks the path or the model, as one that offers only chat does.
func (r *Refusal) IsNotOffered() bool {
	return r.Status == http.StatusNotFound || r.Status == http.StatusMethodNotAllowed || r.Status == http.StatusNotImplemented
}

// UserAgent is the name under which we speak to every service.
func UserAgent() string { return "ohmo/" + version.Number }

// ErrRedirected is the cause when a service points to another origin.
var ErrRedirected = errors.New("the service redirects to another address")

// sameOrigin keeps the key and the user's words from following a redirect elsewhere.
func sameOrigin(next *http.Request, via []*http.Request) error {
	if first := via[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host || len(via) > 5 {
		return ErrRedirected
	}
	return nil
}

// OpenAI is a service with OpenAI's paths. A base with no path gets /v1.
func OpenAI(base url.URL, client *http.Client) Service {
	if strings.Trim(base.Path, "/") == "" {
		base.Path = "/v1"
	}
	return Service{Base: base, HTTP: client}
}

// Root is a service at a base without its /v1, where a server has the paths of its own API.
func Root(base url.URL, client *http.Client) Service {
	base.Path = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/v1") + "/"
	return Service{Base: base, HTTP: client}
}

// Do makes one request. An HTTP error is a *[Refusal]; otherwise the caller closes the body.
func (s Service) Do(ctx context.Context, method, path, key string, body Body) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, s.Base.JoinPath(path).String(), bytes.NewReader(body.Data))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", "application/json")
	req.Header.Set("User-Agent", UserAgent())
	maps.Copy(req.Header, s.Header)
	if body.Data != nil {
		req.Header.Set("Content-Type", body.Type)
	}
	if key != "" {
		if req.Header.Set("Authorization", "Bearer "+key); s.KeyHeader != "" {
			req.Header.Set(s.KeyHeader, key)
		}
	}
	client := *s.HTTP
	client.CheckRedirect = sameOrigin
	res, err := client.Do(req)
	if err != nil || res.StatusCode < http.StatusBadRequest {
		return res, err
	}
	defer res.Body.Close()
	said, _ := io.ReadAll(io.LimitReader(res.Body, maxRefusalBytes)) // The status is enough to go on.
	return nil, &Refusal{res.StatusCode, res.Header, said}
}

// maxAnswerBytes has room for ten large pictures.
const maxAnswerBytes = 256 << 20

// Post makes one request whose answer is JSON.
func Post[Answer any](ctx context.Context, s Service, path, key string, body Body) (Answer, error) {
	return ask[Answer](ctx, s, http.MethodPost, path, key, body)
}

// Get is [Post] for a request without a body.
func Get[Answer any](ctx context.Context, s Service, path, key string) (Answer, error) {
	return ask[Answer](ctx, s, http.MethodGet, path, key, Body{})
}

func ask[Answer any](ctx context.Context, s Service, method, path, key string, body Body) (answer Answer, err error) {
	res, err := s.Do(ctx, method, path, key, body)
	if err != nil {
		return answer, err
	}
	defer res.Body.Close()
	if err := json.NewDecoder(io.LimitReader(res.Body, maxAnswerBytes)).Decode(&answer); err != nil {
		return answer, fmt.Errorf("the service's answer cannot be read: %w", err)
	}
	return answer, nil
}

// File is an upload in a form.
type File struct {
	Field, Name, Type string
	Data              []byte
}

// Form is a multipart body. Empty fields are left out.
func Form(fields map[string]string, files ...File) Body {
	// Writing to memory cannot fail.
	var data bytes.Buffer
	form := multipart.NewWriter(&data)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if fields[name] != "" {
			_ = form.WriteField(name, fields[name])
		}
	}
	for _, f := range files {
		part, _ := form.CreatePart(textproto.MIMEHeader{"Content-Disposition": {multipart.FileContentDisposition(f.Field, f.Name)}, "Content-Type": {f.Type}})
		_, _ = part.Write(f.Data)
	}
	_ = form.Close()
	return Body{form.FormDataContentType(), data.Bytes()}
}
