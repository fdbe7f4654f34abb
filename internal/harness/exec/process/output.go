package process

import (
	"fmt"
	"strings"
	"sync"

	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// keptBytes is how much is kept of each end of the output.
const keptBytes = 1 << 20

// output keeps the start and the end of what is written to it.
type output struct {
	head, tail []byte
	total      int64
}

func (o *output) Write(p []byte) (int, error) {
	o.total += int64(len(p))
	// One byte over shows whether the cut falls inside a character.
	n := min(len(p), keptBytes+1-len(o.head))
	o.head = append(o.head, p[:n]...)
	o.tail = append(o.tail, p[n:]...)
	if len(o.tail) > 2*keptBytes {
		o.tail = append(o.tail[:0], o.tail[len(o.tail)-keptBytes-1:]...)
	}
	return len(p), nil
}

// String cuts at line ends where it can: half a secret would escape redaction.
func (o *output) String() string {
	if o.total <= 2*keptBytes+1 {
		return clip.Valid(string(o.head) + string(o.tail))
	}
	head, tail := clip.Head(string(o.head), keptBytes), clip.Tail(string(o.tail), keptBytes)
	if i := strings.LastIndexByte(head, '\n'); i >= 0 {
		head = head[:i+1]
	}
	if _, rest, _ := strings.Cut(tail, "\n"); rest != "" {
		tail = rest
	}
	omitted := o.total - int64(len(head)+len(tail))
	return clip.Valid(fmt.Sprintf("%s\n[%d bytes of output left out]\n%s", strings.TrimSuffix(head, "\n"), omitted, tail))
}

// Head keeps the first Limit bytes that are written to it.
type Head struct {
	Limit int
	kept  []byte
}

func (h *Head) Write(p []byte) (int, error) {
	h.kept = append(h.kept, p[:min(len(p), h.Limit-len(h.kept))]...)
	return len(p), nil
}

func (h *Head) String() string { return strings.TrimSpace(string(h.kept)) }

// Tail keeps the end of what is written to it, and may be read meanwhile.
type Tail struct {
	mu   sync.Mutex
	text string
}

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = clip.Tail(t.text+string(p), 1000)
	return len(p), nil
}

func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(clip.Valid(t.text))
}
