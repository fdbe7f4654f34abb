package localchat

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"
)

// maxFieldBytes bounds a post less its files. JSON can spell one byte of text with six.
const maxFieldBytes = 6*maxTextBytes + 64<<10

var errPostLimits = errors.New("a message has up to 1 MB of text or up to 10 files, and an id of up to 100 bytes")

// withoutFiles returns a post's JSON with each file's data replaced by the name that keep gave
// it. encoding/json holds a whole string in memory, so the files must not reach it. This
// checks nothing else: what is malformed is left for the decoder to find.
func withoutFiles(body io.Reader, keep func(content io.Reader) (name string, err error)) ([]byte, error) {
	in := bufio.NewReaderSize(body, 64<<10)
	var out []byte
	// keys has the latest key at each depth, and last the latest string.
	var keys []string
	var last []byte
	var previous byte
	for len(out) <= maxFieldBytes && len(keys) <= 10_000 {
		b, err := in.ReadByte()
		if err != nil {
			if errors.Is(err, io.EOF) {
				return out, nil
			}
			return nil, err
		}
		switch {
		case b == '"' && previous == ':' && len(keys) == 3 && strings.EqualFold(keys[0], "files") && strings.EqualFold(keys[2], "data"):
			name, err := keep(base64.NewDecoder(base64.StdEncoding, &jsonString{in: in}))
			if err != nil {
				return nil, err
			}
			out = strconv.AppendQuote(out, name)
		case b == '"':
			if last, err = readString(in); err != nil {
				return nil, err
			}
			out = append(out, last...)
		case b == '{' || b == '[':
			keys = append(keys, "")
		case (b == '}' || b == ']') && len(keys) > 0:
			keys = keys[:len(keys)-1]
		case b == ':' && len(keys) > 0:
			_ = json.Unmarshal(last, &keys[len(keys)-1]) // The decoder reports a bad key.
			last = nil
		}
		if b != '"' {
			out = append(out, b)
		}
		if b > ' ' {
			previous = b
		}
	}
	return nil, errPostLimits
}

// readString returns a JSON string as written, once its opening quote has been read.
func readString(in *bufio.Reader) ([]byte, error) {
	written := []byte{'"'}
	for escaped := false; len(written) <= maxFieldBytes; {
		b, err := in.ReadByte()
		if written = append(written, b); err != nil || b == '"' && !escaped {
			return written, err
		}
		escaped = b == '\\' && !escaped
	}
	return nil, errPostLimits
}

// jsonString reads the value of a JSON string in ASCII, once its opening quote has been read.
type jsonString struct {
	in    *bufio.Reader
	ended bool
}

func (s *jsonString) Read(p []byte) (int, error) {
	if s.ended {
		return 0, io.EOF
	}
	if _, err := s.in.Peek(1); errors.Is(err, io.EOF) {
		return 0, io.ErrUnexpectedEOF
	} else if err != nil || len(p) == 0 {
		return 0, err
	}
	ready, _ := s.in.Peek(min(len(p), s.in.Buffered())) // These are buffered, as are those discarded below.
	switch end := bytes.IndexAny(ready, `"\`); {
	case end > 0:
		return s.in.Read(p[:end])
	case end < 0:
		return s.in.Read(p[:len(ready)])
	case ready[0] == '"':
		s.ended = true
		_, _ = s.in.Discard(1)
		return 0, io.EOF
	}
	// Encoders write base64's "/" as \/, its "+" as \u002B and its line breaks as \n.
	escape, _ := s.in.Peek(6) // One that is cut short fails below.
	if len(escape) > 2 && escape[1] != 'u' {
		escape = escape[:2]
	}
	var value string
	if err := json.Unmarshal([]byte(`"`+string(escape)+`"`), &value); err != nil {
		return 0, err
	}
	p[0] = value[0] // Base64 refuses the first byte of anything but ASCII.
	_, _ = s.in.Discard(len(escape))
	return 1, nil
}
