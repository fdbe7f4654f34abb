package agents

import (
	"cmp"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/speech"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

// Audio is the services for one person's voice notes. Either is nil if there is none.
type Audio struct {
	Transcriber *settings.Endpoint
	Speaker     *speech.Speaker
}

// AudioOf returns a person's services, in a conversation with a persona.
func (f *Factory) AudioOf(p store.Person, persona string) Audio {
	setup, err := f.Setup()
	if err != nil {
		return AudioFor(f.config, nil, settings.Endpoint{})
	}
	chat, _ := f.Endpoint(p, persona) // Without a model, the turn says so.
	return AudioFor(f.config, setup.Settings, chat)
}

// AudioFor returns the services of someone whose model is at chat. One that gateway.json gives
// neither an address nor a key borrows the OpenAI key of s, which may be nil.
func AudioFor(c *config.Config, s *settings.Settings, chat settings.Endpoint) Audio {
	endpoint := func(name string, written config.Service) *settings.Endpoint {
		e := settings.Endpoint{
			Format: settings.ChatFormat, BaseURL: written.BaseURL, APIKey: written.APIKey, KeySource: name + ".api_key", Model: written.Model, Proxy: written.Proxy,
		}
		if e.BaseURL != "" || e.APIKey != "" {
			return &e
		}
		if s == nil {
			return nil
		}
		lent, ok := s.OpenAI(chat)
		if !ok {
			return nil
		}
		e.BaseURL, e.APIKey, e.KeySource, e.Proxy = lent.BaseURL, lent.APIKey, lent.KeySource, cmp.Or(e.Proxy, lent.Proxy)
		return &e
	}
	audio := Audio{Transcriber: endpoint("transcription", c.Transcription)}
	if e := endpoint("speech", c.Speech.Service); e != nil {
		audio.Speaker = &speech.Speaker{Endpoint: *e, Voice: c.Speech.Voice, AudioFormat: c.Speech.Format}
	}
	return audio
}
