package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/pythonimport"
	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/control"
	"github.com/ohmo-dev/ohmo/internal/config"
	public "github.com/ohmo-dev/ohmo/workspace"
)

func connectAPI(ctx context.Context, w config.Workspace, workingDir string) (api http.RoundTripper, stop func() error, err error) {
	switch status, err := control.Find(ctx, w); {
	case startedBy(status):
		// It could allow its own requests.
		return nil, nil, fmt.Errorf("the agent may not speak as you (%s is set); run this in a terminal of your own", pidVariable)
	case status.Running || err != nil:
		return control.Client(w), func() error { return nil }, err
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	ready, ended := make(chan http.Handler, 1), make(chan error, 1)
	var said strings.Builder
	go func() {
		ended <- gateway.Run(ctx, gateway.Options{Workspace: public.Workspace(w), WorkingDir: workingDir, Out: &said, Doctor: doctorOf(w, workingDir), Terminal: func(h http.Handler) { ready <- h }})
	}()
	select {
	case handler := <-ready:
		return inProcess{handler}, func() error {
			cancel()
			err := <-ended
			fmt.Fprint(os.Stderr, pythonimport.ReportIn(said.String())) // The terminal UI would have covered it.
			return err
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
