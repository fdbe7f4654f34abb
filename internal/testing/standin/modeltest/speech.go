package modeltest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ohmo-dev/ohmo/internal/testing/mediatest"
)

// AudioCall is a request to transcribe or to speak. Text is what was heard, or was to be said.
type AudioCall struct{ Path, Model, Text string }

// AudioCalls returns the accepted ones, oldest first.
func (s *Server) AudioCalls() []AudioCall {
	s.Mu.Lock()
	defer s.Mu.Unlock()
	return slices.Clone(s.audioCalls)
}

func (s *Server) noteAudio(r *http.Request, model, text string) {
	defer s.Change()()
	s.audioCalls = append(s.audioCalls, AudioCall{r.URL.Path, model, text})
}

// Speech returns a recording in which the server hears words.
func Speech(words string) []byte { return []byte("OggS\x00 " + words) }

// transcribe hears in a recording the text that follows its first space, and takes it to last two minutes.
func (s *Server) transcribe(w http.ResponseWriter, r *http.Request) {
	file, header, err := r.FormFile("file")
	if err != nil || r.FormValue("model") == "" {
		badRequest(w, "file and model are required")
		return
	}
	defer file.Close()
	switch {
	case header.Size > 25<<20:
		Failure{Status: http.StatusRequestEntityTooLarge, Message: "Maximum content size limit (26214400) exceeded"}.Write(w, Chat)
	case !slices.Contains(strings.Fields(".flac .m4a .mp3 .mp4 .mpeg .mpga .oga .ogg .wav .webm"), path.Ext(header.Filename)):
		badRequest(w, "Invalid file format for %q", header.Filename)
	default:
		audio, _ := io.ReadAll(file) // it is already in memory
		_, words, _ := strings.Cut(string(audio), " ")
		s.noteAudio(r, r.FormValue("model"), words)
		writeJSON(w, `{"text":%s,"usage":{"type":"duration","seconds":120}}`, words)
	}
}

// writeJSON fills a template with the JSON of each value.
func writeJSON(w http.ResponseWriter, template string, values ...any) {
	for i, value := range values {
		values[i], _ = json.Marshal(value) // They are strings, numbers and bytes.
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, template, values...)
}

// recording returns nil for a voice or a format that OpenAI lacks, or that the server has no sample of.
func recording(voice, format string) []byte {
	if !slices.Contains(strings.Fields("alloy ash ballad coral echo fable onyx nova sage shimmer verse marin cedar"), voice) {
		return nil
	}
	return map[string][]byte{"opus": mediatest.Voice, "mp3": mediatest.MP3, "": mediatest.MP3}[format]
}

// speak is the speech endpoint.
func (s *Server) speak(w http.ResponseWriter, r *http.Request) {
	var asked struct {
		Model, Input, Voice string
		Format              string `json:"response_format"`
	}
	if !decode(w, r, &asked) {
		return
	}
	switch audio := recording(asked.Voice, asked.Format); {
	case audio == nil:
		badRequest(w, "Invalid voice or response_format")
	case !strings.Contains(asked.Model, "tts"):
		Failure{Status: http.StatusNotFound, Code: "model_not_found", Message: "This model is not supported in v1/audio/speech."}.Write(w, Chat)
	case asked.Input == "" || utf8.RuneCountInString(asked.Input) > 4096:
		badRequest(w, "input must have from 1 to 4096 characters")
	default:
		s.noteAudio(r, asked.Model, asked.Input)
		_, _ = w.Write(audio) // the caller may have been killed
	}
}

// speakInChat is the chat completions of a model that speaks. It refuses "stream", which takes only raw samples.
func (s *Server) speakInChat(w http.ResponseWriter, r *http.Request) {
	var asked struct {
		Model      string
		Modalities []string
		Audio      struct{ Voice, Format string }
		Messages   []said
	}
	if !decode(w, r, &asked) {
		return
	}
	audio := recording(asked.Audio.Voice, asked.Audio.Format)
	if !slices.Equal(asked.Modalities, []string{"text", "audio"}) || asked.Audio.Format == "" || audio == nil || len(asked.Messages) == 0 {
		badRequest(w, "This model requires the modalities text and audio, with a voice and a format.")
		return
	}
	s.noteAudio(r, asked.Model, asked.Messages[len(asked.Messages)-1].Content)
	writeJSON(w, `{"choices":[{"finish_reason":"stop","message":{"role":"assistant","content":null,"audio":{"id":"audio_1","data":%s}}}],`+
		`"usage":{"prompt_tokens":100,"completion_tokens":1000}}`, audio)
}
