package wire

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/openai/openai-go/v3/packages/ssestream"
)

const (
	// usageWait is for what follows a whole message.
	usageWait = 10 * time.Second
	// closeWait is for the end of the body, without which the connection is lost.
	closeWait = 100 * time.Millisecond
	// maxResponseBytes ends a response that would go on for ever.
	maxResponseBytes = 256 << 20
	// maxPieceBytes bounds what is held whole: a line, or a response that is not streamed. The reader of events has the same bound.
	maxPieceBytes = 32 << 20
)

var (
	// ErrUnfinished is the cause of a stream that broke off.
	ErrUnfinished = errors.New("the stream ended before the answer did")
	errTooLarge   = errors.New("the response is too large")
	errWebPage    = errors.New("the response is a web page")
)

func read(res *http.Response, watch *watchdog, decoder Decoder, lines bool) error {
	limited := &io.LimitedReader{R: watchedReader{res.Body, watch}, N: maxResponseBytes + 1}
	err := readBody(res, bufio.NewReader(limited), watch, decoder, lines)
	if err != nil && limited.N == 0 || errors.Is(err, bufio.ErrTooLong) {
		return errTooLarge
	}
	return err
}

func readBody(res *http.Response, body *bufio.Reader, watch *watchdog, decoder Decoder, lines bool) error {
	switch first, _ := body.Peek(1); string(first) {
	case "<":
		return errWebPage
	case "{":
		if lines {
			return readLines(body, decoder)
		}
		return readWhole(body, decoder)
	}
	whole := false
	events := ssestream.NewDecoder(&http.Response{Header: res.Header, Body: io.NopCloser(body)})
	for events.Next() {
		data := bytes.TrimSpace(events.Event().Data)
		if len(data) == 0 {
			continue
		}
		switch progress, err := decoder.Add(data); {
		case err != nil:
			return err
		case progress == Over:
			watch.allow(closeWait)
			_, _ = io.Copy(io.Discard, res.Body) // The answer is whole either way.
			return nil
		case progress == Whole:
			whole = true
			watch.allow(min(usageWait, watch.silence))
		}
	}
	if !whole {
		return cmp.Or(events.Err(), ErrUnfinished)
	}
	return nil
}

// readWhole serves endpoints that ignore the request to stream.
func readWhole(body io.Reader, decoder Decoder) error {
	data, err := io.ReadAll(io.LimitReader(body, maxPieceBytes+1))
	if err != nil {
		return err
	} else if len(data) > maxPieceBytes {
		return errTooLarge
	}
	progress, err := decoder.Add(data)
	if err == nil && progress == Partial {
		// Some report errors with status 200, each in its own shape.
		return Reported(data)
	}
	return err
}

func readLines(body io.Reader, decoder Decoder) error {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxPieceBytes)
	for lines.Scan() {
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
			if progress, err := decoder.Add(bytes.Clone(line)); err != nil || progress == Over {
				return err
			}
		}
	}
	return errors.Join(ErrUnfinished, lines.Err())
}
