package backup

import (
	"archive/zip"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"
)

// Backup is an archive that has been read through and found whole.
type Backup struct {
	Manifest
	archive *zip.ReadCloser
}

// Open checks every byte of a backup. The result must be closed.
func Open(path string) (*Backup, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	archive, err := zip.OpenReader(path)
	if err != nil {
		return nil, damaged(path, err)
	}
	b := &Backup{archive: archive}
	b.Manifest, err = readManifest(archive)
	if err == nil && b.Format > format {
		return nil, errors.Join(fmt.Errorf("%s was made by ohmo %s, in a newer format; upgrade ohmo to restore it", path, b.Version), b.Close())
	}
	if err == nil {
		err = b.verify()
	}
	if err != nil {
		return nil, errors.Join(damaged(path, err), b.Close())
	}
	return b, nil
}

func readManifest(archive *zip.ReadCloser) (m Manifest, err error) {
	text, err := fs.ReadFile(archive, manifestName)
	if err == nil {
		err = json.Unmarshal(text, &m)
	}
	return m, err
}

func damaged(path string, cause error) error {
	return fmt.Errorf("%s is damaged, or is not a backup of ohmo (%w); nothing was changed, so try another", path, cause)
}

// Close releases the archive.
func (b *Backup) Close() error { return b.archive.Close() }

func (b *Backup) verify() error {
	sum := sha256.New()
	for _, member := range b.archive.File {
		if member.Name == manifestName {
			continue
		}
		content, err := member.Open()
		if err == nil {
			err = errors.Join(addToSum(sum, &member.FileHeader, content), content.Close())
		}
		if err != nil {
			return fmt.Errorf("%q: %w", member.Name, err)
		}
	}
	if hex.EncodeToString(sum.Sum(nil)) != b.SHA256 {
		return errors.New("its checksum does not match")
	}
	return nil
}

// unpack writes the members under dir, and nowhere else.
func (b *Backup) unpack(ctx context.Context, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	err = errors.Join(root.Mkdir(filesPrefix, 0o700), root.Mkdir(settingsPrefix, 0o700), root.Mkdir(attachmentsPrefix, 0o700))
	for _, member := range b.archive.File {
		if err = cmp.Or(err, ctx.Err()); err == nil {
			err = unpackMember(root, member)
		}
	}
	return err
}

func unpackMember(root *os.Root, member *zip.File) error {
	mode := member.Mode()
	if mode.IsDir() {
		return root.MkdirAll(member.Name, mode.Perm()|0o700)
	}
	content, err := member.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	if mode&fs.ModeSymlink != 0 {
		target, err := io.ReadAll(io.LimitReader(content, 1<<16))
		return cmp.Or(err, root.Symlink(string(target), member.Name))
	}
	file, err := root.OpenFile(member.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode.Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close(), root.Chtimes(member.Name, time.Time{}, member.Modified))
}
