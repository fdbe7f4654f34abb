// Package cdp speaks the Chrome DevTools Protocol over a pair of pipes, on which each
// message is JSON that ends with a NUL.
package cdp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
)

// maxMessageBytes bounds the memory that a page can make this process use.
const maxMessageBytes = 64 << 20

var (
	// ErrClosed means that the browser has ended.
	ErrClosed = errors.New("the browser has crashed or was closed")
	// ErrTooLarge answers the calls under way when a message was over the limit.
	ErrTooLarge = errors.New("the page is too large for the browser to describe")
)

// Error is the browser's refusal of a call.
type Error struct {
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// Event is a message that answers no call. Session is empty if it is about the whole browser.
type Event struct {
	Session string          `json:"sessionId"`
	Method  string          `json:"method"`
	Params  json.RawMessage `json:"params"`
}

type answer struct {
	text []byte
	err  error
}

// Conn is a connection to a browser. It is safe for concurrent use.
type Conn struct {
	writing sync.Mutex
	to      io.Writer

	mu      sync.Mutex
	lastID  int
	waiting map[int]chan answer
	closed  chan struct{}
}

// New returns a connection that writes to a pipe. [Conn.Read] must run for calls to be answered.
func New(to io.Writer) *Conn {
	return &Conn{to: to, waiting: map[int]chan answer{}, closed: make(chan struct{})}
}

// Closed is closed once [Conn.Read] has ended.
func (c *Conn) Closed() <-chan struct{} { return c.closed }

// Read reads until the pipe ends. It hands each event to handle, in order, which must not wait for an answer.
func (c *Conn) Read(from io.Reader, handle func(Event)) {
	defer close(c.closed)
	reader := bufio.NewReaderSize(from, 64<<10)
	for {
		text, err := readMessage(reader)
		if errors.Is(err, ErrTooLarge) {
			c.failAll(err)
			continue
		}
		if err != nil {
			return
		}
		// An answer begins with its id. It can be large, so only its caller decodes it.
		var id int
		var event Event
		if _, err := fmt.Fscanf(bytes.NewReader(text), `{"id":%d`, &id); err == nil {
			c.deliver(id, answer{text: text})
		} else if json.Unmarshal(text, &event) == nil {
			handle(event)
		}
	}
}

func readMessage(reader *bufio.Reader) (text []byte, _ error) {
	for size := 0; ; {
		piece, err := reader.ReadSlice(0)
		if size += len(piece); size <= maxMessageBytes {
			text = append(text, piece...)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case err != nil:
			return nil, err
		case size > maxMessageBytes:
			return nil, ErrTooLarge
		default:
			return text[:size-1], nil
		}
	}
}

func (c *Conn) deliver(id int, a answer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if waiter, ok := c.waiting[id]; ok {
		waiter <- a
		delete(c.waiting, id)
	}
}

func (c *Conn) failAll(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, waiter := range c.waiting {
		waiter <- answer{err: err}
	}
	clear(c.waiting)
}

// Session is one target of a browser, or with no ID the browser itself.
type Session struct {
	Conn *Conn
	ID   string
}

// Send makes a call whose answer is of no interest. Calls are carried out in the order of sending.
func (s Session) Send(method string, params any) { s.send(method, params, nil) }

func (s Session) send(method string, params any, waiter chan answer) (id int) {
	c := s.Conn
	c.mu.Lock()
	c.lastID++
	if id = c.lastID; waiter != nil {
		c.waiting[id] = waiter
	}
	c.mu.Unlock()
	text, err := json.Marshal(struct {
		ID      int    `json:"id"`
		Session string `json:"sessionId,omitempty"`
		Method  string `json:"method"`
		Params  any    `json:"params,omitempty"`
	}{id, s.ID, method, params})
	if err != nil {
		c.deliver(id, answer{err: err})
		return id
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	if _, err := c.to.Write(append(text, 0)); err != nil {
		c.deliver(id, answer{err: ErrClosed})
	}
	return id
}

// Call makes a call, and decodes its answer into result unless that is nil. If ctx ends first, it returns the cause.
func (s Session) Call(ctx context.Context, method string, params, result any) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	waiter := make(chan answer, 1)
	defer s.Conn.deliver(s.send(method, params, waiter), answer{})
	select {
	case a := <-waiter:
		message := struct {
			Result any
			Error  *Error
		}{Result: result}
		if a.err == nil {
			a.err = json.Unmarshal(a.text, &message)
		}
		if message.Error != nil {
			return message.Error
		}
		return a.err
	case <-s.Conn.closed:
		return ErrClosed
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
