// Command release builds the archives and Linux packages of a release, and their checksums. From the
// repository's root:
//
//	go run ./internal/release [-version 1.2.3] [-o dist] [linux/amd64 …]
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/version"
)

var targets = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}

func main() {
	r := release{root: "."}
	flag.StringVar(&r.version, "version", version.Number, "the version that the programs report")
	flag.StringVar(&r.out, "o", "dist", "the `folder` to write to")
	flag.Parse()
	r.compile = func(target, dir string) error {
		system, arch, _ := strings.Cut(target, "/")
		build := exec.Command("go", "build", "-tags", "goolm", "-trimpath", "-buildvcs=false",
			"-ldflags=-s -w -X github.com/ohmo-dev/ohmo/internal/version.Number="+r.version, "-o", dir, "./cmd/ohmo", "./cmd/oh")
		build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch), os.Stderr
		log.Println("building", target)
		return build.Run()
	}
	log.SetFlags(0)
	if err := r.build(flag.Args()); err != nil {
		log.Fatal("release: ", err)
	}
	log.Println("wrote", r.out)
}

type release struct {
	version   string
	root, out string
	// compile leaves a target's programs in dir.
	compile func(target, dir string) error
}

// build makes the targets named, or all. The checksums come last and list only
// this run's files, so the installers take nothing half-made or left over.
func (r release) build(wanted []string) error {
	if !regexp.MustCompile(`^\d[\dA-Za-z.+-]*$`).MatchString(r.version) {
		return fmt.Errorf("the version %q must look like 1.2.3 or 1.2.3-rc.1", r.version)
	}
	for _, target := range wanted {
		if !slices.Contains(targets, target) {
			return fmt.Errorf("%q is not a target; give flags first, then any of %s", target, strings.Join(targets, " "))
		}
	}
	installers, err := readFiles(r.root, 0o755, "install.sh", "install.ps1")
	if err != nil {
		return fmt.Errorf("%w; run this from the repository's root", err)
	}
	if err := os.MkdirAll(r.out, 0o755); err != nil {
		return err
	}
	var sums strings.Builder
	publish := func(f file) error {
		sums.WriteString(f.checksumLine())
		return os.WriteFile(filepath.Join(r.out, f.name), f.content, f.mode)
	}
	for _, target := range targets {
		if len(wanted) > 0 && !slices.Contains(wanted, target) {
			continue
		}
		packed, err := r.pack(target)
		for _, f := range packed {
			err = cmp.Or(err, publish(f))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
	}
	for _, installer := range installers {
		if err := publish(installer); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(r.out, "checksums.txt"), []byte(sums.String()), 0o644)
}

// pack returns a target's archive, and for Linux its packages.
func (r release) pack(target string) ([]file, error) {
	dir, err := os.MkdirTemp("", "ohmo-release")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := r.compile(target, dir); err != nil {
		return nil, err
	}
	exe, extension, pack := "", ".tar.gz", packTar
	if strings.HasPrefix(target, "windows/") {
		exe, extension, pack = ".exe", ".zip", packZip
	}
	programs, err := readFiles(dir, 0o755, "ohmo"+exe, "oh"+exe)
	if err != nil {
		return nil, err
	}
	texts, err := readFiles(r.root, 0o644, "LICENSE", "README.md")
	if err != nil {
		return nil, err
	}
	content, err := pack(slices.Concat(programs, texts))
	archive := file{"ohmo_" + r.version + "_" + strings.ReplaceAll(target, "/", "_") + extension, 0o644, content}
	arch, isLinux := strings.CutPrefix(target, "linux/")
	if err != nil || !isLinux {
		return []file{archive}, err
	}
	p := linuxPackage{r.version, arch, slices.Concat(under("usr/bin", programs), under("usr/share/doc/ohmo", texts))}
	deb, debErr := p.deb()
	rpm, rpmErr := p.rpm()
	return []file{archive, deb, rpm}, errors.Join(debErr, rpmErr)
}
