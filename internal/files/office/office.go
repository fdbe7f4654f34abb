// Package office reads the documents, workbooks and presentations of Microsoft Office and
// LibreOffice as lines of text. It streams them, so memory does not grow with their length.
package office

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	// maxUnpacked bounds a file's XML, and also the text that it stands for. Pictures do not count.
	maxUnpacked = 200 << 20
	// maxHeld bounds what stays in memory: a workbook's distinct texts, or the tables of styles and links.
	maxHeld = 64 << 20
	// maxBlock bounds one paragraph, row or shape, which is read whole.
	maxBlock = 8 << 20
	// maxLine is the length at which a line is continued on the next.
	maxLine = 4000
)

var (
	// ErrNotDocument means that a file is some other kind of archive.
	ErrNotDocument = errors.New("it is a ZIP archive, and not a document")

	errEncrypted = errors.New("it is encrypted with a password; ask for a copy saved without one")
	errOldFormat = errors.New("it is in one of Office's binary formats, such as .doc, .xls or .ppt; " +
		"have it saved as .docx, .xlsx or .pptx, which `soffice --headless --convert-to` can do")
	errDamaged  = errors.New("it is damaged or incomplete")
	errTooLarge = errors.New("it is too large")
	errEnough   = errors.New("the caller has read enough")
)

func overLimit(what string, limit int) error {
	return fmt.Errorf("%w: %s over the limit of %d MB", errTooLarge, what, limit>>20)
}

const (
	zipSignature      = "PK\x03\x04"
	compoundSignature = "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"
)

// MayBe reports whether a file that starts with these bytes is one for [Read].
func MayBe(start []byte) bool {
	return bytes.HasPrefix(start, []byte(zipSignature)) || bytes.HasPrefix(start, []byte(compoundSignature))
}

// Line is one line of a file's text.
type Line struct {
	Text string
	// Section marks the start of a sheet or a chapter.
	Section bool
}

// Read calls visit with each line, until that returns false. Its errors say what is wrong with
// the file, starting with "it".
func Read(ctx context.Context, file io.ReaderAt, size int64, visit func(Line) bool) error {
	if err := refuseCompound(file); err != nil {
		return err
	}
	a, err := openArchive(ctx, file, size)
	if err != nil {
		return err
	}
	if err = (&reader{archive: a, visit: visit}).read(); errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// refuseCompound tells apart the two uses of Microsoft's older container, by the first names in its directory.
func refuseCompound(file io.ReaderAt) error {
	const sectorShift, firstDirectorySector = 30, 48
	header, directory := make([]byte, 512), make([]byte, 4096)
	if _, _ = file.ReadAt(header, 0); !bytes.HasPrefix(header, []byte(compoundSignature)) {
		return nil
	}
	sector := int64(binary.LittleEndian.Uint32(header[firstDirectorySector:])) + 1
	_, _ = file.ReadAt(directory, sector<<min(header[sectorShift], 12)) // What cannot be read holds no names.
	if names := bytes.ReplaceAll(directory, []byte{0}, nil); bytes.Contains(names, []byte("Encrypt")) || bytes.Contains(names, []byte("DataSpaces")) {
		return errEncrypted
	}
	return errOldFormat
}

// reader turns one file into lines.
type reader struct {
	*archive
	visit   func(Line) bool
	written int
}

func (r *reader) read() error {
	if r.has("META-INF/manifest.xml") && r.has("mimetype") {
		return r.readOpenDocument()
	}
	if !r.has("[Content_Types].xml") {
		return ErrNotDocument
	}
	top, err := r.relations("")
	if err != nil {
		return err
	}
	main := top.first("officeDocument")
	if strings.HasSuffix(main, ".bin") {
		return errOldFormat
	}
	var root string
	if err := r.scan(main, func(e *element) error { root = e.name; return errEnough }); err != nil && !errors.Is(err, errEnough) {
		return err
	}
	related, err := r.relations(main)
	switch {
	case err != nil:
		return err
	case root == "document":
		return r.readDocument(main, related)
	case root == "workbook":
		return r.readWorkbook(main, related)
	case root == "presentation":
		return r.readPresentation(main, related)
	}
	return ErrNotDocument
}

// write gives text to the caller, less its empty lines.
func (r *reader) write(text string) error { return r.writeAs(text, false) }

func (r *reader) writeAs(text string, section bool) error {
	if r.written += len(text) + 1; r.written > maxUnpacked {
		return overLimit("its text is", maxUnpacked)
	}
	for line := range strings.Lines(text) {
		for line = strings.TrimRight(line, " \t\r\n"); line != ""; section = false {
			piece := clip.Head(line, maxLine)
			if space := strings.LastIndexByte(piece, ' '); piece != line && space > maxLine/2 {
				piece = piece[:space+1]
			}
			if line = line[len(piece):]; !r.visit(Line{piece, section}) {
				return errEnough
			}
		}
	}
	return r.ctx.Err()
}

// cellText keeps a cell on one line and within its column.
func cellText(text string) string {
	if text = strings.TrimSpace(text); !strings.ContainsAny(text, "|\r\n") {
		return text
	}
	return cellEscapes.Replace(text)
}

var cellEscapes = strings.NewReplacer("|", `\|`, "\r\n", "<br>", "\n", "<br>", "\r", "<br>")

func tableRow(cells []string) string { return "| " + strings.Join(cells, " | ") + " |" }

// link adds an address to its words, unless they spell it.
func link(words, address string) string {
	if address == "" || strings.TrimSpace(words) == "" || strings.TrimPrefix(address, "mailto:") == words || address == words+"/" {
		return words
	}
	return "[" + words + "](" + clip.Line(address, 2000) + ")"
}

func picture(description string) string {
	if description = clip.Line(description, 300); description != "" {
		return "[Picture: " + description + "]"
	}
	return "[Picture]"
}
