package mcp

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"log/slog"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/harness/model"
)

func TestWhatIsPastAListsLimitsIsSkippedAndLogged(t *testing.T) {
	for over := range 2 {
		for want, items := range map[int]string{
			2000:     strings.Repeat(`{"name":"a"},`, 1999+over) + `{"name":"a"}`,
			1 - over: `{"name":"a","inputSchema":"` + strings.Repeat("a", 64<<10-2+over) + `"}`,
		} {
			var log bytes.Buffer
			s := &server{pool: &Pool{log: slog.New(slog.NewTextHandler(&log, nil))}}
			kept, err := s.read(t.Context(), toolList, func(context.Context, request) (json.RawMessage, error) {
				return json.RawMessage(`{"tools":[` + items + `]}`), nil
			})
			if err != nil || len(kept) != want || strings.Count(log.String(), "skipped") != over {
				t.Errorf("%d are kept, want %d: %v %s", len(kept), want, err, &log)
			}
		}
	}
}

func TestAResultShowsEightPictures(t *testing.T) {
	var p page
	p.env.Show = func(model.Image) error { return nil }
	for n := 1; n <= 9; n++ {
		if told := p.binary(content{Data: base64.StdEncoding.EncodeToString([]byte("GIF89a\x00"))}); strings.Contains(told, "left out") != (n == 9) {
			t.Errorf("picture %d: %s", n, told)
		}
	}
}
