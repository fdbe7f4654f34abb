package cli

import (
	"cmp"
	"net/url"
	"os"

	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/process"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/speech"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

func (e *examination) checkPDFs() {
	if program := process.Find(process.OwnEnviron(os.Environ(), ""), "pdftotext"); program != "" {
		e.ok("PDFs", "%s", program)
	} else {
		e.note("PDFs", "they cannot be read, since pdftotext is not on PATH; install poppler-utils (on macOS, poppler)")
	}
}

// checkVoice contacts nothing, since every request to these services costs money.
func (e *examination) checkVoice() {
	if e.settings == nil {
		return
	}
	chat, _ := e.settings.Endpoint(e.config.ProviderProfile) // checkModel reports it.
	audio := agents.AudioFor(e.config, e.settings, chat)
	if t := audio.Transcriber; t != nil {
		e.note("transcription", "voice notes go to "+cmp.Or(t.Model, speech.DefaultTranscriber)+" at "+hostOf(*t))
	} else {
		e.note("transcription", "voice notes cannot be heard; run `ohmo config set transcription.api_key KEY`")
	}
	if s := audio.Speaker; s != nil {
		e.note("speech", "voice notes are made by "+s.ModelName()+" at "+hostOf(s.Endpoint))
	} else {
		e.note("speech", "voice notes cannot be made; run `ohmo config set speech.api_key KEY`")
	}
}

func hostOf(e settings.Endpoint) string {
	if address, err := url.Parse(e.BaseURL); err == nil && address.Host != "" {
		return address.Host
	}
	return "OpenAI"
}
