package browser

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/ohmo-dev/ohmo/internal/harness/tools/browser/cdp"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

//go:embed page.js
var pageScript string

// world names the scripts' world that is ours in each page.
const world = "ohmo"

// frame is one document of a page.
type frame struct {
	cdp.Session
	id, loader, url string
	// owner is the element that shows it, unless it is the page itself.
	owner *element
}

// element is a node of a frame.
type element struct {
	*frame
	node int
}

type point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// call runs one of the functions in page.js.
func (f *frame) call(ctx context.Context, result any, function string, args ...any) error {
	return element{frame: f}.call(ctx, result, function, args...)
}

// call runs one of the functions in page.js on the element.
func (e element) call(ctx context.Context, result any, function string, args ...any) error {
	var created struct{ ExecutionContextID int }
	if err := e.Call(ctx, "Page.createIsolatedWorld", cdp.Frame{ID: e.id, World: world}, &created); err != nil {
		return err
	}
	call := cdp.Function{Declaration: pageScript, Context: created.ExecutionContextID, ByValue: true, Await: true, Gesture: function == "follow"}
	for _, value := range append([]any{function}, args...) {
		call.Arguments = append(call.Arguments, cdp.Argument{Value: value})
	}
	if e.node != 0 {
		var resolved struct{ Object struct{ ObjectID string } }
		if err := e.Call(ctx, "DOM.resolveNode", cdp.Node{ID: e.node, Context: call.Context}, &resolved); err != nil {
			return err
		}
		call.Object, call.Context = resolved.Object.ObjectID, 0
	}
	var answer struct {
		Result           struct{ Value json.RawMessage }
		ExceptionDetails *struct {
			Exception struct{ Value, Description string }
		}
	}
	switch err := e.Call(ctx, "Runtime.callFunctionOn", call, &answer); {
	case err != nil:
		return err
	case answer.ExceptionDetails != nil:
		thrown := answer.ExceptionDetails.Exception
		return errors.New(cmp.Or(thrown.Value, clip.Line(thrown.Description, 200)))
	case result == nil:
		return nil
	}
	return json.Unmarshal(answer.Result.Value, result)
}

// reveal scrolls the element into view.
func (e element) reveal(ctx context.Context) error {
	if err := e.call(ctx, nil, "reveal"); err != nil || e.owner == nil {
		return err
	}
	// The frames around it scroll in other processes, a moment later.
	return pause(ctx, quietFor)
}

// locate returns the point of the screen at which the pointer reaches the element.
func (e element) locate(ctx context.Context) (at point, err error) {
	if err = e.reveal(ctx); err == nil {
		err = e.call(ctx, &at, "point")
	}
	for owner := e.owner; owner != nil && err == nil; owner = owner.owner {
		err = owner.call(ctx, &at, "through", at)
	}
	return at, err
}

func (t *tab) hover(ctx context.Context, e element) error {
	at, err := e.locate(ctx)
	if err != nil {
		return err
	}
	return t.Call(ctx, "Input.dispatchMouseEvent", cdp.Mouse{Type: "mouseMoved", X: at.X, Y: at.Y}, nil)
}

func (t *tab) click(ctx context.Context, e element) error {
	// The pointer's arrival can move things, or put another control in that place.
	if err := t.hover(ctx, e); err != nil {
		return err
	}
	at, err := e.locate(ctx)
	for _, event := range []string{"mousePressed", "mouseReleased"} {
		if err == nil {
			err = t.Call(ctx, "Input.dispatchMouseEvent", cdp.Mouse{Type: event, X: at.X, Y: at.Y, Button: "left", Clicks: 1}, nil)
		}
	}
	return err
}

// keyCodes has the keys that can be pressed. None copies or pastes, which could move a secret out of its field.
var keyCodes = map[string]int{
	"Enter": 13, "Space": 32, "Escape": 27, "Tab": 9, "PageUp": 33, "PageDown": 34, "End": 35, "Home": 36,
	"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40, "Backspace": 8, "Delete": 46,
}

func (t *tab) press(ctx context.Context, name string) error {
	key := cdp.Key{Type: "keyDown", Key: name, Code: keyCodes[name]}
	switch name {
	case "Enter":
		key.Text = "\r"
	case "Space":
		key.Key, key.Text = " ", " "
	}
	if key.Code == 0 {
		return fmt.Errorf("there is no key named %.20q", name)
	}
	if err := t.Call(ctx, "Input.dispatchKeyEvent", key, nil); err != nil {
		return err
	}
	key.Type, key.Text = "keyUp", ""
	return t.Call(ctx, "Input.dispatchKeyEvent", key, nil)
}

// upload gives a file to a file field, or to the one that a click on the element opens.
func (t *tab) upload(ctx context.Context, e element, path string) error {
	var about facts
	if err := e.call(ctx, &about, "describe", false); err != nil {
		return err
	}
	if about.Field == nil || about.Field.Type != "file" {
		t.browser.locked(func() { t.chooser = nil })
		if err := t.click(ctx, e); err != nil {
			return err
		}
		waiting, cancel := context.WithTimeoutCause(ctx, maxSearch, errors.New("it was clicked, and asked for no file"))
		defer cancel()
		if err := t.browser.await(waiting, func() bool {
			if t.chooser != nil {
				e = *t.chooser
			}
			return t.chooser != nil
		}); err != nil {
			return err
		}
	}
	return e.Call(ctx, "DOM.setFileInputFiles", cdp.Files{Node: e.node, Paths: []string{path}}, nil)
}
