package cli

import (
	"bytes"
	"context"
	"io"
	"net/http"

	"github.com/ohmo-dev/ohmo/gateway"
	"github.com/ohmo-dev/ohmo/gateway/internal/control"
	"github.com/ohmo-dev/ohmo/workspace"
)

func connectAPI(ctx context.Context, w workspace.Workspace, workingDir string) (api http.RoundTripper, stop func() error, err error) {
	if status, err := control.Find(ctx, w); status.Running || err != nil {
		return control.Client(w), func() error { return nil }, err
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	ready, ended := make(chan http.Handler, 1), make(chan error, 1)
	go func() {
		ended <- gateway.Run(ctx, gateway.Options{Workspace: w, WorkingDir: workingDir, Terminal: func(h http.Handler) { ready <- h }})
	}()
	select {
	case handler := <-ready:
		return inProcess{handler}, func() error {
			cancel()
			return <-ended
		}, nil
	case err := <-ended:
		cancel()
		return nil, nil, err
	}
}

type inProcess struct{ handler http.Handler }

func (p inProcess) RoundTrip(req *http.Request) (*http.Response, error) {
	answer := &recorder{Response: http.Response{StatusCode: http.StatusOK, Header: http.Header{}}}
	p.handler.ServeHTTP(answer, req)
	answer.Body = io.NopCloser(&answer.written)
	return &answer.Response, req.Context().Err()
}

type recorder struct {
	http.Response
	written bytes.Buffer
}

func (r *recorder) Header() http.Header         { return r.Response.Header }
func (r *recorder) WriteHeader(code int)        { r.StatusCode = code }
func (r *recorder) Write(p []byte) (int, error) { return r.written.Write(p) }
