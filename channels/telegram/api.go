package telegram

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-telegram/bot/models"

	"github.com/ohmo-dev/ohmo/channels/internal/noanswer"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

// api carries every request, the SDK's too. It turns each failure into an
// [apiError], because the SDK's own errors can quote the token and lose the code.
type api struct {
	client *http.Client
	root   string // the URL up to the method's name
	files  string // the URL up to a file's path
	token  string
	secret string // the token, less the bot's id
}

type envelope struct {
	OK          bool            `json:"ok"`
	Result      json.RawMessage `json:"result"`
	Code        int             `json:"error_code"`
	Description string          `json:"description"`
	Parameters  struct {
		RetryAfter int   `json:"retry_after"`
		MigrateTo  int64 `json:"migrate_to_chat_id"`
	} `json:"parameters"`
}

// Do implements the SDK's HTTP client.
func (a *api) Do(req *http.Request) (*http.Response, error) {
	body, _, err := a.exchange(req)
	if err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(body))}, nil
}

// exchange returns the body of a successful reply, and the result within it.
func (a *api) exchange(req *http.Request) (body, result []byte, err error) {
	resp, err := a.client.Do(req)
	if err != nil {
		return nil, nil, a.unreachable(err)
	}
	defer resp.Body.Close()
	if body, err = io.ReadAll(io.LimitReader(resp.Body, 64<<20)); err != nil {
		return nil, nil, a.unreachable(err)
	}
	var reply envelope
	if json.Unmarshal(body, &reply) != nil || !reply.OK && reply.Code == 0 {
		// A proxy's 403 says nothing about the chat, so its code is not kept.
		return nil, nil, a.unreachable(errors.New("the answer, HTTP " + resp.Status + ", is not from the Bot API"))
	}
	if !reply.OK {
		return nil, nil, &apiError{
			code:        reply.Code,
			description: clip.Line(a.mask(reply.Description), 300),
			retryAfter:  time.Duration(reply.Parameters.RetryAfter) * time.Second,
			migrateTo:   reply.Parameters.MigrateTo,
		}
	}
	return body, reply.Result, nil
}

func (a *api) unreachable(cause error) error {
	return &apiError{cause: noanswer.Clean(cause, a.mask)}
}

func (a *api) mask(text string) string { return strings.ReplaceAll(text, a.secret, redact.Mask) }

// post calls a method with JSON, and returns the result.
func (a *api) post(ctx context.Context, method string, params any) (json.RawMessage, error) {
	body, err := json.Marshal(params)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, a.root+method, bytes.NewReader(body))
	if err != nil {
		return nil, a.unreachable(err)
	}
	req.Header.Set("Content-Type", "application/json")
	_, result, err := a.exchange(req)
	return result, err
}

// richParams is for sendRichMessage and editMessageText. The SDK would encode the stored message anew, and add an empty text.
type richParams struct {
	Chat     int64                   `json:"chat_id"`
	Thread   int                     `json:"message_thread_id,omitempty"`
	Message  int                     `json:"message_id,omitempty"`
	Rich     json.RawMessage         `json:"rich_message"`
	Silent   bool                    `json:"disable_notification,omitempty"`
	ReplyTo  *models.ReplyParameters `json:"reply_parameters,omitempty"`
	Keyboard models.ReplyMarkup      `json:"reply_markup,omitempty"`
}

// writeRich returns the message's number.
func (a *api) writeRich(ctx context.Context, method string, params richParams) (int, error) {
	result, err := a.post(ctx, method, params)
	if err != nil {
		return 0, err
	}
	var sent struct {
		ID int `json:"message_id"`
	}
	if json.Unmarshal(result, &sent) != nil || sent.ID == 0 {
		return 0, &apiError{code: http.StatusBadRequest, description: "the answer to " + method + " is not a message"}
	}
	return sent.ID, nil
}

type pollParams struct {
	Offset  int64 `json:"offset,omitempty"`
	Timeout int   `json:"timeout"`
	// Allowed goes with every poll: Telegram remembers the last list, whoever sent it.
	Allowed []string `json:"allowed_updates"`
}

// getUpdates confirms the updates before offset and returns the later ones, each
// undecoded so that a bad one cannot spoil the rest.
func (a *api) getUpdates(ctx context.Context, offset int64, wait time.Duration) ([]json.RawMessage, error) {
	ctx, cancel := context.WithTimeout(ctx, max(wait+pollGrace, quickTimeout))
	defer cancel()
	result, err := a.post(ctx, "getUpdates", pollParams{offset, int(wait.Seconds()), updateKinds})
	if err != nil {
		return nil, err
	}
	var updates []json.RawMessage
	if json.Unmarshal(result, &updates) != nil {
		return nil, a.unreachable(errors.New("the answer is not a list of updates"))
	}
	return updates, nil
}
