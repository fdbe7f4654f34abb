package undo

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
)

// Reverser is a tool, of those that tool_search adds, whose actions have a [tool.Action.Receipt].
type Reverser interface {
	// Reverse works out how to take back the calls with these receipts, which come oldest first.
	// It changes nothing. A receipt may be that of a call which failed, or which has been taken back.
	Reverse(ctx context.Context, receipts []json.RawMessage) Reversal
}

// Reversal is what can be taken back of some calls.
type Reversal struct {
	// Does and Leaves word, a line of plain text each, what the steps take back and what stays.
	Does, Leaves []string
	Steps        []func(context.Context) error
}

// Run does every step, also after one has failed.
func (r Reversal) Run(ctx context.Context) (err error) {
	for _, step := range r.Steps {
		err = errors.Join(err, step(ctx))
	}
	return err
}

// Receipts decodes a tool's own receipts.
func Receipts[T any](encoded []json.RawMessage) (all []T) {
	for _, one := range encoded {
		if receipt := new(T); json.Unmarshal(one, receipt) == nil {
			all = append(all, *receipt)
		}
	}
	return all
}

type receipt struct {
	tool, call string
	data       json.RawMessage
}

// addReceipt lets a result's receipt replace that of its start, which is all that a crash leaves.
func (r *Reach) addReceipt(added receipt, isResult bool) {
	if last := len(r.receipts) - 1; isResult && last >= 0 && r.receipts[last].call == added.call {
		r.receipts = r.receipts[:last]
	}
	r.receipts = append(r.receipts, added)
}

func (f Files) reverse(ctx context.Context, receipts []receipt) (all Reversal) {
	if len(receipts) == 0 || f.tools == nil {
		return all
	}
	for _, t := range f.tools(ctx) {
		var own []json.RawMessage
		for _, r := range receipts {
			if r.tool == t.Declaration().Name {
				own = append(own, r.data)
			}
		}
		if reverser, ok := t.(Reverser); ok && len(own) > 0 {
			one := reverser.Reverse(ctx, own)
			all = Reversal{slices.Concat(all.Does, one.Does), slices.Concat(all.Leaves, one.Leaves), slices.Concat(all.Steps, one.Steps)}
		}
	}
	return all
}
