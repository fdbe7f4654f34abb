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

	"github.com/ohmo-dev/ohmo/internal/files/zipfile"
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

func openArchive(ctx context.Context, file io.ReaderAt, size int64) (*archive, error) {
	zipped, err := zipfile.Open(file, size, maxDirectory)
	if errors.Is(err, zipfile.ErrLongList) {
		return nil, overLimit("its list of parts is", maxDirectory)
	} else if err != nil {
		return nil, errDamaged
	}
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
	// The main part is opened twice, and the lists of relations are not among the XML that was counted.
	const allowed = 2*maxUnpacked + maxBlock
	if a.unpacked += min(f.UncompressedSize64, allowed) + 1000; a.unpacked > allowed {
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
