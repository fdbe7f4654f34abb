// Command refresh writes the catalogue's models.txt from the latest @earendil-works/pi-ai, which it
// fetches with npm. Run it with `go generate ./internal/harness/llm/catalogue`.
package main

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
)

const source = "@earendil-works/pi-ai"

func main() {
	if err := refresh("models.txt"); err != nil {
		log.Fatal(err)
	}
}

func refresh(target string) error {
	dir, err := os.MkdirTemp("", "catalogue")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	pack := exec.Command("npm", "pack", "--silent", "--ignore-scripts", source+"@latest")
	pack.Dir, pack.Stderr = dir, os.Stderr
	name, err := pack.Output()
	if err != nil {
		return fmt.Errorf("npm pack: %w", err)
	}
	files, err := unpack(filepath.Join(dir, strings.TrimSpace(string(name))))
	if err != nil {
		return err
	}
	text, err := table(files)
	if err != nil {
		return err
	}
	return os.WriteFile(target, []byte(text), 0o644)
}

// unpack returns a package's JSON files, by their base names.
func unpack(tarball string) (map[string][]byte, error) {
	file, err := os.Open(tarball)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err == nil && path.Ext(header.Name) == ".json" {
			files[path.Base(header.Name)], err = io.ReadAll(archive)
		}
		if err != nil {
			return nil, err
		}
	}
}
