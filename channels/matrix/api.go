package matrix

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/channels/internal/noanswer"
	"github.com/ohmo-dev/ohmo/internal/network/httpclient"
)

const (
	// callTimeout leaves room for a sync's wait, and for a join that goes through other servers.
	callTimeout = 90 * time.Second
	maxAnswer   = 64 << 20
)

// v3 returns a path of the client API. Ids in it are escaped.
func v3(segments ...string) string { return path("/_matrix/client/v3", segments...) }

// v1 is v3 for what was added to the API later.
func v1(segments ...string) string { return path("/_matrix/client/v1", segments...) }

func path(root string, segments ...string) string {
	for _, s := range segments {
		if s == "." || s == ".." {
			s += "_" // It is no valid id, and must not lead to another path.
		}
		root += "/" + url.PathEscape(s)
	}
	return root
}

// call sends in, unless it is nil, and decodes the answer into out.
func (c *Channel) call(ctx context.Context, method, path string, in, out any) error {
	as, err := c.signIn(ctx)
	if err != nil {
		return err
	}
	return c.callAs(ctx, as, method, path, in, out)
}

func (c *Channel) callAs(ctx context.Context, as login, method, path string, in, out any) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var body payload
	if in != nil {
		encoded := encode(in)
		body = payload{bytes.NewReader(encoded), int64(len(encoded)), "application/json"}
	}
	answer, err := c.open(ctx, as, method, path, body)
	if err != nil {
		return err
	}
	return decodeAnswer(answer, out)
}

// payload is a request's body, or none if it is zero.
type payload struct {
	content   io.Reader
	size      int64
	mediaType string
}

// open returns the body of a successful answer.
func (c *Channel) open(ctx context.Context, as login, method, path string, body payload) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, method, as.Server+path, body.content)
	if err != nil {
		return nil, unreachable(err)
	}
	if req.ContentLength = body.size; body.content != nil {
		req.Header.Set("Content-Type", body.mediaType)
	}
	if as.Token != "" {
		req.Header.Set("Authorization", "Bearer "+as.Token)
	}
	resp, err := c.client.Do(req)
	if err != nil {
		return nil, unreachable(err)
	}
	if resp.StatusCode == http.StatusOK {
		return resp.Body, nil
	}
	defer resp.Body.Close()
	refusal := readRefusal(resp, strings.NewReplacer(c.config.Password, "[redacted]"))
	if refusal.Code == "M_UNKNOWN_TOKEN" {
		c.signedOut(as, refusal.SoftLogout)
	}
	return nil, refusal.explained()
}

func unreachable(cause error) error {
	return errors.New(noanswer.Describe("the Matrix server", httpclient.Cause(cause)))
}

func decodeAnswer(answer io.ReadCloser, out any) error {
	defer answer.Close()
	data, err := io.ReadAll(io.LimitReader(answer, maxAnswer))
	if err != nil {
		return unreachable(err)
	}
	if out == nil {
		return nil
	}
	// Anyone in a room can put a value of the wrong type in an event, which must not hold up the others.
	err = json.Unmarshal(data, out)
	if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !wrongType {
		return fmt.Errorf("the answer is not that of a Matrix server (%w)%s", err, noanswer.CheckRoute)
	}
	return nil
}

// encode is for this package's own types, which cannot fail.
func encode(value any) []byte {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSpace(b.Bytes())
}

// decode returns as much of some JSON as fits T.
func decode[T any](data []byte) (value T) {
	_ = json.Unmarshal(data, &value)
	return value
}
