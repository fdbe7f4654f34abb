package harness_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/tool"
)

// An agent with one typed tool, which runs only once the program has allowed it.
func Example() {
	type order struct {
		Item  string `json:"item" jsonschema:"what to buy"`
		Count int    `json:"count"`
	}
	buy := tool.New("buy", "Order groceries.", func(_ context.Context, _ tool.Env, o order) (tool.Action, error) {
		return tool.Action{
			Summary: fmt.Sprintf("Order %d %s", o.Count, o.Item),
			Run:     func(context.Context) (string, error) { return fmt.Sprintf("%d %s ordered", o.Count, o.Item), nil },
		}, nil
	})
	chat := harness.Chat{
		// provider.New returns a real model.
		Agent: harness.Agent{Model: shopper{}, System: "You do the shopping.", Tools: []tool.Tool{buy}},
		Ask: func(_ context.Context, r harness.Request) (harness.Decision, error) {
			fmt.Println("Allowing:", r.Summary)
			return harness.Decision{Choice: harness.Allowed}, nil
		},
	}
	answer, err := chat.Send(context.Background(), "We are out of eggs.")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer)
	// Output:
	// Allowing: Order 6 eggs
	// The shop says: 6 eggs ordered
}

// shopper stands in for a model: it orders eggs, and reports the result.
type shopper struct{}

func (shopper) Info() model.Info { return model.Info{Name: "shopper"} }

func (shopper) Stream(_ context.Context, req model.Request, _ func(model.Delta)) (model.Response, error) {
	switch last := req.Messages[len(req.Messages)-1]; {
	case last.Role == model.ToolResult:
		return model.Response{Text: "The shop says: " + last.Text}, nil
	case strings.Contains(last.Text, "caviar"):
		return model.Response{}, &model.Error{Kind: model.Unauthorized, Advice: "The key was rejected."}
	}
	return model.Response{Calls: []model.Call{{ID: "1", Name: "buy", Args: `{"item": "eggs", "count": 6}`}}}, nil
}

func TestAChatDeniesByDefaultAndGoesOnAfterErrors(t *testing.T) {
	type order struct {
		Item  string `json:"item"`
		Count int    `json:"count"`
	}
	runs := 0
	buy := tool.New("buy", "", func(_ context.Context, env tool.Env, _ order) (tool.Action, error) {
		return tool.Action{Run: func(context.Context) (string, error) {
			runs++
			env.Switch(tool.Switch{Dir: "/shop"})
			return "ordered", nil
		}}, nil
	})
	chat := harness.Chat{Agent: harness.Agent{Model: shopper{}, Tools: []tool.Tool{buy}}}
	if answer, err := chat.Send(t.Context(), "eggs"); err != nil || !strings.Contains(answer, "denied") || runs != 0 {
		t.Fatalf("with nobody to ask: %q, %v, %d runs", answer, err, runs)
	}
	gone := errors.New("the user has gone")
	chat.Ask = func(context.Context, harness.Request) (harness.Decision, error) { return harness.Decision{}, gone }
	if _, err := chat.Send(t.Context(), "eggs"); !errors.Is(err, gone) {
		t.Fatalf("when asking fails: %v", err)
	}
	chat.Ask = func(context.Context, harness.Request) (harness.Decision, error) {
		return harness.Decision{Choice: harness.Allowed}, nil
	}
	if answer, err := chat.Send(t.Context(), "eggs"); err != nil || answer != "The shop says: ordered" || runs != 1 || chat.Agent.Dir != "/shop" {
		t.Fatalf("once allowed: %q, %v, %d runs, in %q", answer, err, runs, chat.Agent.Dir)
	}
	if _, err := chat.Send(t.Context(), "caviar"); err == nil || !strings.Contains(err.Error(), "rejected") {
		t.Fatalf("when the model fails: %v", err)
	}
}
