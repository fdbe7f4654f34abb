package config

import (
	"cmp"
	"time"

	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
)

// MemoryConfig says what is done for memory in the background.
type MemoryConfig struct {
	// Extract takes facts from a conversation once it has been quiet for QuietAfter.
	Extract    bool
	QuietAfter time.Duration
	// Learn offers to keep a procedure as a skill, after the same quiet.
	Learn bool
	// DreamEvery is the least time between consolidations, or zero for none.
	DreamEvery time.Duration
	// Profile is empty for the person's own model.
	Profile string
	// Embeddings is nil unless an endpoint is set.
	Embeddings *Service
}

type memoryJSON struct {
	// Take lasting facts from a conversation. Default: `true`.
	Extract *bool `json:"extract"`
	// Offer to keep a procedure as a skill. Default: `true`.
	Learn *bool `json:"learn"`
	// How long it must have been quiet for those. Default: 600.
	QuietSeconds int `json:"quiet_seconds"`
	// Consolidate the notes. Default: `true`.
	Dream *bool `json:"dream"`
	// How often. Default: `168h`.
	DreamEvery interval `json:"dream_every"`
	// A cheaper profile for all three.
	Profile string `json:"profile"`
	// Also finds notes by meaning, by default with `text-embedding-3-small`.
	Embeddings serviceJSON `json:"embeddings"`
}

func (w memoryJSON) read() MemoryConfig {
	c := MemoryConfig{
		Extract: w.Extract == nil || *w.Extract, Learn: w.Learn == nil || *w.Learn, QuietAfter: time.Duration(cmp.Or(w.QuietSeconds, 600)) * time.Second,
		Profile: w.Profile, Embeddings: w.Embeddings.read("text-embedding-3-small"),
	}
	if w.Dream == nil || *w.Dream {
		c.DreamEvery = cmp.Or(time.Duration(w.DreamEvery), 7*24*time.Hour)
	}
	return c
}

type serviceJSON struct {
	// An OpenAI-compatible service. The address or the key turns it on. Default: OpenAI.
	BaseURL jsonfile.URL   `json:"base_url"`
	APIKey  string         `json:"api_key"`
	Model   string         `json:"model"`
	Proxy   jsonfile.Proxy `json:"proxy"`
}

func (w serviceJSON) read(model string) *Service {
	if w.BaseURL == "" && w.APIKey == "" {
		return nil
	}
	return &Service{BaseURL: cmp.Or(string(w.BaseURL), "https://api.openai.com/v1"), APIKey: w.APIKey, Model: cmp.Or(w.Model, model), Proxy: string(w.Proxy)}
}
