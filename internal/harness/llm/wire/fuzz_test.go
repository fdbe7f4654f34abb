package wire_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

func FuzzAStreamGivesWhatItShowedHoweverItIsCut(f *testing.F) {
	f.Add(events(`{"choices":[{"delta":{"content":"<think>a</think>b","tool_calls":[{"index":0,"id":"c","function":{"name":"read","arguments":"{}"}}]}}]}`,
		`{"choices":[{"delta":{},"finish_reason":"stop"}],"usage":{"prompt_tokens":1}}`, "[DONE]"))
	f.Add(events(`{"type":"response.output_text.delta","delta":"a"}`,
		`{"type":"response.output_item.done","item":{"type":"function_call","call_id":"c","name":"read","arguments":"{}"}}`, `{"type":"response.completed","response":{}}`))
	f.Add(events(`{"type":"content_block_start","index":0,"content_block":{"type":"text"}}`, `{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"a"}}`,
		`{"type":"content_block_stop","index":0}`, `{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`, `{"type":"message_stop"}`))
	f.Add(`{"choices":[{"message":{"content":"a"},"finish_reason":"length"}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		for _, format := range []format{chat, responsesAPI, messagesAPI} {
			stream := func(cut func(io.Reader) io.Reader) (res model.Response, shown string, err error) {
				client := format.client(t, settings.Endpoint{BaseURL: "http://model.test", APIKey: testKey}, &http.Client{
					Transport: transport(func(r *http.Request) (*http.Response, error) {
						return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Request: r, Body: io.NopCloser(cut(strings.NewReader(body)))}, nil
					}),
				})
				res, err = client.Stream(t.Context(), hello, func(d model.Delta) { shown += d.Text })
				return res, shown, err
			}
			whole, shown, err := stream(iotest.DataErrReader)
			pieces, _, piecesErr := stream(iotest.OneByteReader)
			switch {
			case (err == nil) != (piecesErr == nil) || whole.Text != pieces.Text || len(whole.Calls) != len(pieces.Calls):
				t.Fatalf("%s: whole it gave %+v, %v, and in pieces %+v, %v", format.name, whole, err, pieces, piecesErr)
			case err != nil && !errors.As(err, new(*model.Error)):
				t.Fatalf("%s: an error of no kind: %v", format.name, err)
			case err == nil && (shown != whole.Text || !utf8.ValidString(shown) || whole.Opaque != nil && !json.Valid(whole.Opaque.Data)):
				t.Fatalf("%s: it showed %q, and gave %+v", format.name, shown, whole)
			}
		}
	})
}
