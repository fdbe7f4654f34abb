package feishu

import (
	"bytes"
	"errors"
	"maps"
	"strconv"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// The numbers of a frame's fields in its protobuf.
const (
	fieldSeq protowire.Number = iota + 1
	fieldLog
	fieldService
	fieldMethod
	fieldHeader
	fieldPayload protowire.Number = 8
)

const (
	methodData = 1

	maxParts = 256
	partLife = 30 * time.Second
)

var errBadFrame = errors.New("a frame on Feishu's long connection is malformed")

// frame is one message on the long connection.
type frame struct {
	seq, log, service, method uint64
	headers                   []header
	payload                   []byte
	// others holds the remaining fields, still encoded, for the ack to echo.
	others []byte
}

type header struct{ key, value string }

func (f frame) header(key string) string {
	for _, h := range f.headers {
		if h.key == key {
			return h.value
		}
	}
	return ""
}

// marshal writes the four numbers even when they are zero, as proto2 requires.
func (f frame) marshal() (b []byte) {
	for i, n := range []uint64{f.seq, f.log, f.service, f.method} {
		b = protowire.AppendVarint(protowire.AppendTag(b, fieldSeq+protowire.Number(i), protowire.VarintType), n)
	}
	for _, h := range f.headers {
		b = appendBytes(b, fieldHeader, appendBytes(appendBytes(nil, 1, []byte(h.key)), 2, []byte(h.value)))
	}
	return append(appendBytes(b, fieldPayload, f.payload), f.others...)
}

func appendBytes(b []byte, field protowire.Number, content []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(b, field, protowire.BytesType), content)
}

func parseFrame(b []byte) (f frame, err error) {
	numbers := map[protowire.Number]*uint64{fieldSeq: &f.seq, fieldLog: &f.log, fieldService: &f.service, fieldMethod: &f.method}
	for len(b) > 0 {
		field, kind, size := protowire.ConsumeField(b)
		if size < 0 {
			return f, errBadFrame
		}
		_, _, tagSize := protowire.ConsumeTag(b)
		switch content := b[tagSize:size]; {
		case numbers[field] != nil && kind == protowire.VarintType:
			*numbers[field], _ = protowire.ConsumeVarint(content)
		case field == fieldHeader && kind == protowire.BytesType:
			pair, _ := protowire.ConsumeBytes(content)
			f.headers = append(f.headers, parseHeader(pair))
		case field == fieldPayload && kind == protowire.BytesType:
			f.payload, _ = protowire.ConsumeBytes(content)
		default:
			f.others = append(f.others, b[:size]...)
		}
		b = b[size:]
	}
	return f, nil
}

func parseHeader(b []byte) (h header) {
	for {
		field, _, size := protowire.ConsumeField(b)
		if size < 0 {
			return h
		}
		_, _, tagSize := protowire.ConsumeTag(b)
		switch text, _ := protowire.ConsumeString(b[tagSize:size]); field {
		case 1:
			h.key = text
		case 2:
			h.value = text
		}
		b = b[size:]
	}
}

// frameJoiner joins the events that come in several frames, by the frames' message_id.
type frameJoiner map[string]*partial

type partial struct {
	parts map[int][]byte
	began time.Time
}

// add returns the whole payload if f completes it.
func (a frameJoiner) add(f frame) (payload []byte, whole bool) {
	sum, _ := strconv.Atoi(f.header("sum"))
	if sum <= 1 {
		return f.payload, true
	}
	seq, _ := strconv.Atoi(f.header("seq"))
	if sum > maxParts || seq < 0 || seq >= sum {
		return nil, false
	}
	maps.DeleteFunc(a, func(_ string, p *partial) bool { return time.Since(p.began) > partLife })
	id := f.header("message_id")
	if a[id] == nil {
		a[id] = &partial{parts: map[int][]byte{}, began: time.Now()}
	}
	parts := a[id].parts
	if parts[seq] = f.payload; len(parts) < sum {
		return nil, false
	}
	delete(a, id)
	var joined bytes.Buffer
	for i := range sum {
		joined.Write(parts[i])
	}
	return joined.Bytes(), true
}
