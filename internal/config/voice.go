package config

import "github.com/ohmo-dev/ohmo/internal/files/jsonfile"

// Speech is the service that speaks. What is empty is left to a default.
type Speech struct {
	Service
	Voice, Format string
}

type transcriptionJSON struct {
	// An OpenAI-compatible service. With no address and no key, the [model's OpenAI key](../chatting.md#voice) is used.
	// Default: OpenAI.
	BaseURL jsonfile.URL   `json:"base_url"`
	APIKey  string         `json:"api_key"`
	Proxy   jsonfile.Proxy `json:"proxy"`
	// Default: `gpt-transcribe`.
	Model string `json:"model"`
}

func (w transcriptionJSON) read() Service {
	return Service{BaseURL: string(w.BaseURL), APIKey: w.APIKey, Model: w.Model, Proxy: string(w.Proxy)}
}

type speechJSON struct {
	// As for `transcription`.
	BaseURL jsonfile.URL   `json:"base_url"`
	APIKey  string         `json:"api_key"`
	Proxy   jsonfile.Proxy `json:"proxy"`
	// A name that starts with `gpt-audio` is asked at `chat/completions`, and any other at `audio/speech`. Default:
	// `gpt-audio-1.5` at OpenAI, and `tts-1` elsewhere.
	Model string `json:"model"`
	// Default: `alloy`.
	Voice string `json:"voice"`
	// `opus` makes a voice note. For a service that lacks it, `mp3` or `wav` makes a file. Default: `opus`.
	Format string `json:"format" oneof:"opus,mp3,wav"`
}

func (w speechJSON) read() Speech {
	return Speech{transcriptionJSON{w.BaseURL, w.APIKey, w.Proxy, w.Model}.read(), w.Voice, w.Format}
}
