package builtin

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/ohmo-dev/ohmo/internal/files/paths"
	"github.com/ohmo-dev/ohmo/internal/files/textfile"
)

const byteOrderMark = "\uFEFF"

var errBinary = errors.New("it is a binary file, or UTF-16 without a byte order mark")

// openRegular opens a resolved path for reading, if it is a regular file.
func openRegular(path string) (*os.File, error) {
	// Merely opening a device can have effects, so look first.
	if err := requireRegular(os.Stat(path)); err != nil {
		return nil, err
	}
	// A FIFO may have taken the file's place since.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	_, err = paths.Pin(file)
	if err := cmp.Or(err, requireRegular(file.Stat())); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

func requireRegular(info fs.FileInfo, err error) error {
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return errors.New("it is a folder; glob lists what is in it")
	case !info.Mode().IsRegular():
		return errors.New("it is not a regular file, but a pipe, socket or device")
	}
	return nil
}

// failure describes an error about a file without the name of the system call.
func failure(verb, path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot %s %s: %w", verb, path, err)
}

// lineReader reads files of any size in the memory of its buffer.
type lineReader struct{ buffer *bufio.Reader }

func newLineReader(longestLine int) lineReader {
	return lineReader{bufio.NewReaderSize(nil, longestLine)}
}

// each calls visit with every line of a text file, numbered from 1, until it
// returns false. A line that overflows the buffer is cut, and whole is false.
func (r lineReader) each(ctx context.Context, path string, visit func(number int, line []byte, whole bool) bool) error {
	file, err := openRegular(path)
	if err != nil {
		return err
	}
	defer file.Close()
	// Some files under /proc are regular and still block.
	defer context.AfterFunc(ctx, func() { file.Close() })()
	return r.eachIn(ctx, file, visit)
}

func (r lineReader) eachIn(ctx context.Context, source io.Reader, visit func(number int, line []byte, whole bool) bool) error {
	r.buffer.Reset(source)
	start, _ := r.buffer.Peek(8000) // A failure shows again in the first read.
	if wide := textfile.UTF16(start); wide != nil {
		buffered, _ := r.buffer.Peek(r.buffer.Buffered())
		r.buffer.Reset(wide.NewDecoder().Reader(io.MultiReader(bytes.NewReader(bytes.Clone(buffered)), source)))
		start, _ = r.buffer.Peek(8000)
	}
	if bytes.IndexByte(start, 0) >= 0 {
		return errBinary
	}
	// Excel's "CSV (Macintosh)" ends its lines with returns alone.
	if bytes.IndexByte(start, '\n') < 0 && bytes.IndexByte(bytes.TrimSuffix(start, []byte("\r")), '\r') >= 0 {
		r.buffer = bufio.NewReaderSize(returnsAsNewlines{r.buffer}, r.buffer.Size())
		start, _ = r.buffer.Peek(8000)
	}
	if bytes.HasPrefix(start, []byte(byteOrderMark)) {
		_, _ = r.buffer.Discard(len(byteOrderMark))
	}
	for number, continued := 0, false; ; {
		line, more, err := r.buffer.ReadLine()
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case bytes.IndexByte(line, 0) >= 0:
			return errBinary
		case !continued:
			if number++; !visit(number, line, !more) {
				return nil
			}
		}
		continued = more
	}
}

type returnsAsNewlines struct{ io.Reader }

func (r returnsAsNewlines) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	for i, b := range p[:n] {
		if b == '\r' {
			p[i] = '\n'
		}
	}
	return n, err
}
