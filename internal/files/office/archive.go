package office

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"strings"
)

// maxDirectory bounds the list of an archive's files, which is held in memory. It has room for some 30,000.
const maxDirectory = 2 << 20

// archive is a document's ZIP file. Its members are called parts.
type archive struct {
	ctx   context.Context
	parts map[string]*zip.File
	// unpacked and held count towards maxUnpacked and maxHeld.
	unpacked uint64
	held     int
}

// limitedFile fails once left bytes have been read, unless left is negative from the start.
type limitedFile struct {
	io.ReaderAt
	left int
}

func (f *limitedFile) ReadAt(p []byte, offset int64) (int, error) {
	if f.left >= 0 {
		if len(p) > f.left {
			return 0, overLimit("its list of parts is", maxDirectory)
		}
		f.left -= len(p)
	}
	return f.ReaderAt.ReadAt(p, offset)
}

func openArchive(ctx context.Context, file io.ReaderAt, size int64) (*archive, error) {
	limited := &limitedFile{file, maxDirectory}
	zipped, err := zip.NewReader(limited, size)
	if errors.Is(err, errTooLarge) {
		return nil, err
	} else if err != nil {
		return nil, errDamaged
	}
	limited.left = -1
	a := &archive{ctx: ctx, parts: map[string]*zip.File{}}
	var xmlBytes uint64
	for _, f := range zipped.File {
		if a.parts[partKey(f.Name)] = f; path.Ext(partKey(f.Name)) == ".xml" {
			xmlBytes += min(f.UncompressedSize64, maxUnpacked+1)
		}
	}
	if xmlBytes > maxUnpacked && (a.has("[Content_Types].xml") || a.has("mimetype")) {
		return nil, overLimit("unpacked, it is", maxUnpacked)
	}
	return a, nil
}

// partKey allows for the programs that write names in another case, or with backslashes.
func partKey(name string) string {
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}

func (a *archive) has(part string) bool { return a.parts[partKey(part)] != nil }

// open counts a part each time, since a file may name one many times. The ZIP reader refuses
// one that is larger than it claims.
func (a *archive) open(part string) (io.ReadCloser, error) {
	const encryptedFlag = 1
	f := a.parts[partKey(part)]
	switch {
	case f == nil:
		return nil, fmt.Errorf("%w: its part %.100q is missing", errDamaged, part)
	case f.Flags&encryptedFlag != 0:
		return nil, errEncrypted
	}
	// The main part is opened twice.
	if a.unpacked += min(f.UncompressedSize64, 2*maxUnpacked) + 1000; a.unpacked > 2*maxUnpacked {
		return nil, overLimit("unpacked, it is", maxUnpacked)
	}
	content, err := f.Open()
	if err != nil {
		return nil, damagedAt(part)
	}
	return content, nil
}

func damagedAt(part string) error {
	return fmt.Errorf("%w: its part %.100q cannot be read", errDamaged, part)
}

// hold counts bytes that stay in memory until the reading ends.
func (a *archive) hold(bytes int) error {
	if a.held += bytes; a.held > maxHeld {
		return overLimit("its distinct texts, styles and links are", maxHeld)
	}
	return nil
}

// relation leads from a part to another, or to an address outside the file.
type relation struct{ id, kind, target string }

// relations are those of one part, in their order.
type relations struct {
	all  []relation
	byID map[string]string
}

// relations returns those of a part or, for "", of the whole file.
func (a *archive) relations(part string) (relations, error) {
	folder, name := path.Split(part)
	found := relations{byID: map[string]string{}}
	err := a.scanIfPresent(folder+"_rels/"+name+".rels", func(e *element) error {
		if e.name != "Relationship" {
			return nil
		}
		r := relation{e.attr("Id"), path.Base(e.attr("Type")), e.attr("Target")}
		if e.attr("TargetMode") != "External" {
			if !strings.HasPrefix(r.target, "/") {
				r.target = path.Join(folder, r.target)
			}
			if unescaped, err := url.PathUnescape(r.target); err == nil && !a.has(r.target) {
				r.target = unescaped
			}
		}
		found.all, found.byID[r.id] = append(found.all, r), r.target
		return a.hold(len(r.id) + len(e.attr("Type")) + len(r.target) + 150)
	})
	return found, err
}

// first returns the target of the first relation of a kind, or "".
func (rs relations) first(kind string) string {
	for _, r := range rs.all {
		if r.kind == kind {
			return r.target
		}
	}
	return ""
}

// target returns where an element's r:id leads, or "".
func (rs relations) target(e *element) string { return rs.byID[e.prefixed("id")] }
