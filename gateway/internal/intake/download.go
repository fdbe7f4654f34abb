package intake

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const downloadTimeout = 5 * time.Minute

var errOverOurLimit = errors.New("the file is over our limit")

// extensions covers the types that models and transcribers take. They go by a file's name.
var extensions = map[string]string{
	"image/png": ".png", "image/jpeg": ".jpg", "image/gif": ".gif", "image/webp": ".webp",
	"application/ogg": ".ogg", "audio/mpeg": ".mp3", "audio/wave": ".wav", "video/mp4": ".m4a", "video/webm": ".webm",
}

type savedFile struct {
	path    string
	isImage bool
}

func download(ctx context.Context, channel channels.Channel, a channels.Attachment, path string) (savedFile, error) {
	downloader, ok := channel.(channels.Downloader)
	switch {
	case !ok:
		return savedFile{}, errors.New("the channel is not enabled")
	case a.Size > agents.MaxFileBytes:
		return savedFile{}, errOverOurLimit
	}
	saved, err := downloadOnce(ctx, downloader, a, path)
	if err == nil || errors.Is(err, errOverOurLimit) || errors.Is(err, channels.ErrTooLarge) || errors.Is(err, channels.ErrGone) {
		return saved, err
	}
	return saved, errors.Join(ErrPassing, err)
}

func downloadOnce(ctx context.Context, downloader channels.Downloader, a channels.Attachment, path string) (savedFile, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	body, err := downloader.Download(ctx, a.Ref)
	if err != nil {
		return savedFile{}, err
	}
	defer body.Close()
	content := bufio.NewReader(body)
	start, _ := content.Peek(512) // a short file is no error, and a broken one fails below
	kind := http.DetectContentType(start)
	extension := extensions[kind]
	isImage := extension != "" && strings.HasPrefix(kind, "image/")
	if isImage && filepath.Ext(path) == "" || a.Kind == channels.VoiceNote && filepath.Ext(path) != extension {
		path += extension
	}
	return savedFile{path, isImage}, save(path, content)
}

func save(path string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".part-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	n, err := io.Copy(file, io.LimitReader(content, agents.MaxFileBytes+1))
	if n > agents.MaxFileBytes {
		err = errOverOurLimit
	}
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// safeName keeps of a sender's file name only what means nothing to a shell or a
// file system: no folders, no leading dot or dash, no spaces.
func safeName(a channels.Attachment) string {
	name := a.Name[strings.LastIndexAny(a.Name, `/\`)+1:]
	name = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, cmp.Or(name, a.Kind))
	extension := clip.Head(filepath.Ext(name), 16)
	name = clip.Head(strings.TrimSuffix(name, filepath.Ext(name)), 120) + extension
	return cmp.Or(strings.Trim(name, ".-"), "file")
}
