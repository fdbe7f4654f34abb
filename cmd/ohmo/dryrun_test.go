//go:build unix

package main

import (
	"os"
	"testing"
)

func TestADryRunReportsAndWritesNothing(t *testing.T) {
	m := newMachine(t).withKeys()
	m.expect("--dry-run -p hello", 0, "ready", "send the prompt to the model")
	m.expect("--dry-run -p /restrat --output-format json", 0, `"level": "blocked"`, "/restart")
	m.expect("--dry-run --resume 1", 1, "does not go with")
	m.expect("--dry-rnu", 2, "did you mean --dry-run")
	if files, _ := os.ReadDir(m.home); len(files) > 0 || len(m.model.Requests()) > 0 {
		t.Errorf("it wrote %v, and made %d requests", files, len(m.model.Requests()))
	}
}

func TestProviderKeepsTheGatewaysProfileInStep(t *testing.T) {
	m := newMachine(t)
	m.expect("config set provider_profile groq", 0)
	m.expect("provider add studio --model kiln --base-url "+m.model.BaseURL, 0)
	m.expect("provider use studio", 0)
	m.expect("config get provider_profile", 0, "studio")
}
