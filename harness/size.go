package harness

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/ohmo-dev/ohmo/harness/model"
)

// Estimates err on the large side: English has about four bytes to a token, and
// Chinese about three.
const (
	bytesPerToken = 3
	imageTokens   = 2_000
	// frameTokens is what the wire format adds to a message, a call or a tool.
	frameTokens = 16
)

// Size is an estimate of the next request, in tokens.
type Size struct {
	System, Tools, Messages int
	// CompactAt is the total from which history is shortened.
	CompactAt int
}

// Total is the size of the whole request.
func (s Size) Total() int { return s.System + s.Tools + s.Messages }

// Measure estimates the request that a transcript would make.
func (a *Agent) Measure(ctx context.Context, transcript []Entry) Size {
	r := &run{Agent: a, history: transcript}
	r.declare(ctx)
	size := r.estimator().measure(r.history.view())
	size.CompactAt = limitsOf(a.Model.Info()).soft
	return size
}

// sizeLimits is the size of request from which history is shortened, and the size that
// cannot be sent.
type sizeLimits struct{ soft, hard int }

func limitsOf(info model.Info) sizeLimits {
	if info.Window == 0 {
		return sizeLimits{cmp.Or(info.CompactAt, math.MaxInt), math.MaxInt}
	}
	hard := info.Window - info.MaxOutput
	return sizeLimits{min(cmp.Or(info.CompactAt, hard-info.Window/10), hard), hard}
}

// estimator estimates the tokens of one agent's requests.
type estimator struct {
	system, tools, image int
	factor               float64
}

func (r *run) estimator() estimator {
	h, s := r.history, estimator{system: len(r.System) / bytesPerToken, tools: toolTokens(r.declared), image: cmp.Or(r.Sizes.ImageTokens, imageTokens), factor: 1}
	for i, e := range slices.Backward(h) {
		if e.Usage.Input > 0 {
			s.factor = min(max(float64(e.Usage.Input)/float64(1+s.total(h[:i].view())), 0.8), 2)
		}
		if e.Usage.Input > 0 || e.Kind == SummaryEntry {
			break
		}
	}
	return s
}

func (s estimator) measure(v view) Size {
	messages := 0
	for _, i := range v.positions() {
		messages += s.tokens(v.entries[i])
	}
	return Size{System: s.of(s.system), Tools: s.of(s.tools), Messages: s.of(messages)}
}

func (s estimator) total(v view) int { return s.measure(v).Total() }

func (s estimator) of(tokens int) int { return int(float64(tokens) * s.factor) }

func (s estimator) tokens(e Entry) int { return messageTokens(e.message()) + len(e.Images)*s.image }

func messageTokens(m model.Message) int {
	size := len(m.Text)
	for _, call := range m.Calls {
		size += len(call.ID) + len(call.Name) + len(call.Args)
	}
	if m.Opaque != nil {
		size += len(m.Opaque.Data)
	}
	return size/bytesPerToken + (1+len(m.Calls))*frameTokens + len(m.Images)*imageTokens
}

func toolTokens(tools []model.Tool) (tokens int) {
	for _, t := range tools {
		tokens += (len(t.Name)+len(t.Description)+len(t.Schema))/bytesPerToken + frameTokens
	}
	return tokens
}

// estimateUsage stands in for the count of a provider that gave none.
func estimateUsage(req model.Request, reply model.Message) model.Usage {
	input := len(req.System)/bytesPerToken + toolTokens(req.Tools)
	for _, m := range req.Messages {
		input += messageTokens(m)
	}
	return model.Usage{Input: input, Output: messageTokens(reply)}
}
