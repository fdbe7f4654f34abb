// Package metrics holds the gateway's Prometheus metrics. No label identifies a person.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Metrics counts what this replica has done.
type Metrics struct {
	Registry *prometheus.Registry

	Messages, Turns, Tokens, ModelErrors, ToolCalls, Approvals, Sends *prometheus.CounterVec

	TurnSeconds, FirstTokenSeconds prometheus.Histogram
	Cost                           prometheus.Counter
	ChannelUp                      *prometheus.GaugeVec
}

// New returns metrics on a registry of their own.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	return &Metrics{
		Registry:    registry,
		Messages:    counter("ohmo_messages_total", "Messages received, by what became of them.", "channel", "result"),
		Turns:       counter("ohmo_turns_total", "Turns ended.", "ending"),
		Tokens:      counter("ohmo_model_tokens_total", "Tokens as the provider counted them. Cached tokens are part of the input.", "kind"),
		ModelErrors: counter("ohmo_model_errors_total", "Failed model requests, retried or not.", "kind"),
		ToolCalls:   counter("ohmo_tool_calls_total", "Tool calls settled.", "outcome"),
		Approvals:   counter("ohmo_approvals_total", "Approvals settled.", "ruling"),
		Sends:       counter("ohmo_sends_total", "Tries at sending to a chat.", "channel", "result"),
		TurnSeconds: factory.NewHistogram(prometheus.HistogramOpts{
			Name: "ohmo_turn_seconds", Help: "Time that a turn ran without waiting for a person.",
			Buckets: prometheus.ExponentialBuckets(0.01, 3, 11),
		}),
		FirstTokenSeconds: factory.NewHistogram(prometheus.HistogramOpts{
			Name: "ohmo_first_token_seconds", Help: "Time from a request to a model until its answer began.",
			Buckets: prometheus.ExponentialBuckets(0.05, 2, 11),
		}),
		Cost: factory.NewCounter(prometheus.CounterOpts{Name: "ohmo_model_cost_dollars_total", Help: "Cost of the calls whose price is known."}),
		ChannelUp: factory.NewGaugeVec(prometheus.GaugeOpts{
			Name: "ohmo_channel_up", Help: "Whether a channel is connected, or standing by for another replica.",
		}, []string{"channel"}),
	}
}
