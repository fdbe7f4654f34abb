package main

import (
	"strings"
	"testing"
)

func TestTheTableKeepsOnePriceForEachChatModel(t *testing.T) {
	files := map[string][]byte{"package.json": []byte(`{"version": "1.0.0", "author": "A", "license": "MIT"}`)}
	for _, service := range services {
		files[service+".json"] = []byte(`{"a": {"1": {"id": "any", "type": "chat"}}}`)
	}
	files["openrouter.json"] = []byte(`{"openai-responses": {
		"1": {"id": "x/Big-1.5", "type": "chat", "api": "openai-responses", "input": ["text", "image"], "contextWindow": 900, "maxTokens": 70,
			"cost": {"input": 2, "output": 8, "tiers": [{"inputTokensAbove": 300}]}},
		"2": {"id": "x/big-1.5-20260101", "type": "chat"}, "3": {"id": "x/big-1.5:batch", "type": "chat"},
		"4": {"id": "x/big-1.5:free", "type": "chat", "contextWindow": 100}, "5": {"id": "painter", "type": "image"}}}`)
	text, err := table(files)
	const want = "any openai-codex openai 0 0 text\nbig-1-5 openrouter responses 300 70 image 2 2 2 8\nbig-1-5 openrouter:free openai 100 0 text 0 0 0 0\n"
	if err != nil || !strings.HasSuffix(text, want) {
		t.Errorf("got %v and\n%s", err, text)
	}
	delete(files, "groq.json")
	if _, err := table(files); err == nil || !strings.Contains(err.Error(), "groq") {
		t.Errorf("without a service: %v", err)
	}
}
