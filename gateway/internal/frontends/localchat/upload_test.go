package localchat

import (
	"encoding/json"
	"io"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/chatapi"
)

func TestAStreamedPostReadsAsEncodingJSONWouldReadIt(t *testing.T) {
	type whole struct {
		Text  string
		Files []channels.File
	}
	for _, body := range []string{
		`{"text": "\"files\": [{\"data\": \"\\", "data": "x"}`,
		`{"files": [{"name": "data", "data": "aGk="}, {"data" : "" , "name": "b"}], "text": "hi"}`,
		`{"Files":[{"d\u0061ta":"\/\u002B8=\r\n", "more": {"data": "?"}}], "other": [{"data": "?"}]}`,
		`{"files": [{"data": "` + strings.Repeat("QUJD", 50_000) + `"}]}`,
		`{"files": [{"data": "not base64"}]}`, `{"files": [{"data": "aGk"}]}`, `{"files": [{"data": "aGk=`,
		`{"files": [{"data": "aG\u00e9="}]}`, `{"files": [{"data": "aG\`, `{"text": "cut`, `]}:`,
	} {
		var want, got whole
		wantErr := json.Unmarshal([]byte(body), &want)
		var kept [][]byte
		rest, err := withoutFiles(iotest.HalfReader(strings.NewReader(body)), func(content io.Reader) (string, error) {
			data, err := io.ReadAll(content)
			kept = append(kept, data)
			return strconv.Itoa(len(kept) - 1), err
		})
		var p chatapi.Post
		if err == nil {
			err = json.Unmarshal(rest, &p)
		}
		got.Text = p.Text
		for _, f := range p.Files {
			i, _ := strconv.Atoi(f.ID)
			got.Files = append(got.Files, channels.File{Name: f.Name, Data: kept[i]})
		}
		if (err == nil) != (wantErr == nil) || err == nil && (!reflect.DeepEqual(got, want) || len(rest) > 200) {
			t.Errorf("%.80s\n got %.80v, %v\nwant %.80v, %v", body, got, err, want, wantErr)
		}
	}
}
