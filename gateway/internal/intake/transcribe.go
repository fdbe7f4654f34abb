package intake

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelapi"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/speech"
)

const (
	longRecordingBytes = 2 << 20
	voiceNoteLabel     = "[A voice note, saved as "
)

var (
	errNoTranscriber = errors.New("no transcription endpoint is set")
	errTranscription = errors.New("the transcription failed")
	errLongRecording = errors.New("the recording is too long to transcribe")
)

// IsSpoken reports whether a message has the words of a voice note.
func IsSpoken(e harness.Entry) bool { return strings.Contains("\n"+e.Text, "\n"+voiceNoteLabel) }

// transcribe returns a voice note's words.
func (in *Intake) transcribe(ctx context.Context, from Sender, path string) (string, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return "", err
	case info.Size() > speech.MaxRecordingBytes:
		return "", errLongRecording
	case info.Size() > longRecordingBytes:
		select {
		case in.long <- struct{}{}:
			defer func() { <-in.long }()
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
	audio, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	words, err := speech.Transcribe(ctx, *from.Transcriber, filepath.Base(path), audio, from.Spent)
	switch refusal, refused := errors.AsType[*modelapi.Refusal](err); {
	case err == nil && strings.TrimSpace(words) == "":
		err = errors.New("no words were heard")
	case err == nil:
		return strings.TrimSpace(words), nil
	case refused && refusal.IsNotOffered():
		err = errors.Join(errNoTranscriber, err)
	case !refused || refusal.Status >= 500 || refusal.Status == http.StatusTooManyRequests:
		err = errors.Join(ErrPassing, err)
	}
	return "", fmt.Errorf("%w: %w", errTranscription, err)
}
