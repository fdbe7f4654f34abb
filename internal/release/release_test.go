//go:build unix

package main

import (
	"archive/zip"
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// made returns the folder of a release whose programs are scripts that name their target.
func made(t *testing.T, targets ...string) string {
	t.Helper()
	r := release{version: "1.2.3", root: "../..", out: filepath.Join(t.TempDir(), "a release"), compile: func(target, dir string) (err error) {
		for _, name := range []string{"ohmo", "oh", "ohmo.exe", "oh.exe"} {
			err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\necho "+name+" "+target), 0o600))
		}
		return err
	}}
	if err := r.build(targets); err != nil {
		t.Fatal(err)
	}
	return r.out
}

func install(home, source string) (string, error) {
	cmd := exec.Command("/bin/sh", "../../install.sh", source)
	cmd.Env = []string{"HOME=" + home, "PATH=/usr/bin:/bin"}
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func TestAReleaseIsWholeAndRepeatable(t *testing.T) {
	dir := made(t)
	first, _ := os.ReadFile(filepath.Join(dir, "checksums.txt"))
	second, _ := os.ReadFile(filepath.Join(made(t), "checksums.txt"))
	if string(first) != string(second) || strings.Count(string(first), "\n") != len(targets)+4+2 {
		t.Errorf("the checksums:\n%s\nand again:\n%s", first, second)
	}
	archive, err := zip.OpenReader(filepath.Join(dir, "ohmo_1.2.3_windows_arm64.zip"))
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	if content, err := fs.ReadFile(archive, "oh.exe"); !strings.HasSuffix(string(content), "oh.exe windows/arm64") {
		t.Errorf("oh.exe: %q, %v", content, err)
	}
}

func TestThePackageManagersReadTheirPackages(t *testing.T) {
	dir := made(t, "linux/arm64")
	for _, c := range []struct {
		line string
		want []string
	}{
		{"dpkg-deb --field ohmo_1.2.3_arm64.deb", []string{"Version: 1.2.3", "Architecture: arm64", "Recommends: bubblewrap"}},
		{"dpkg-deb --contents ohmo_1.2.3_arm64.deb", []string{"drwxr-xr-x", "./usr/share/doc/ohmo/\n", "-rwxr-xr-x", "./usr/bin/oh\n"}},
		{"rpm --query --info --list --recommends --package ohmo-1.2.3-1.aarch64.rpm", []string{"aarch64", "/usr/bin/ohmo", "bubblewrap"}},
		{"rpm --checksig ohmo-1.2.3-1.aarch64.rpm", []string{"digests OK"}},
	} {
		words := strings.Fields(c.line)
		said, err := run(t, dir, nil, need(t, words[0]), words[1:]...)
		for _, want := range c.want {
			if err != nil || !strings.Contains(said, want) {
				t.Errorf("%s: want %q in %s, %v", c.line, want, said, err)
			}
		}
	}
}

func TestBadArgumentsBuildNothing(t *testing.T) {
	for want, err := range map[string]error{
		"must look like":    release{version: "1 -X a=b"}.build(nil),
		"not a target":      release{version: "1"}.build([]string{"plan9/386"}),
		"repository's root": release{version: "1", root: t.TempDir()}.build(nil),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestInstallerTakesThisMachinesArchive(t *testing.T) {
	dir := made(t)
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer server.Close()
	for name, source := range map[string]string{"folder": dir, "address": server.URL + "/"} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			said, err := install(home, source)
			if strings.Contains(said, "curl or wget") && os.Getenv("CI") != "true" {
				t.Skip("neither curl nor wget is installed")
			}
			if err != nil || !strings.Contains(said, "not on your PATH") {
				t.Fatalf("%v:\n%s", err, said)
			}
			for _, program := range []string{"ohmo", "oh"} {
				if out, err := exec.Command(filepath.Join(home, ".local", "bin", program)).Output(); string(out) != program+" "+runtime.GOOS+"/"+runtime.GOARCH+"\n" {
					t.Errorf("%s: %q, %v", program, out, err)
				}
			}
		})
	}
}

func TestWindowsInstaller(t *testing.T) {
	pwsh, dir, folder := need(t, "pwsh"), made(t), filepath.Join(t.TempDir(), "my [programs]")
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer server.Close()
	install := func(source, machine, want string) {
		t.Helper()
		said, err := run(t, "../..", []string{"PROCESSOR_ARCHITECTURE=" + machine}, pwsh, "-NoProfile", "-File", "install.ps1", source, folder, "-NoPath")
		if !strings.Contains(said, want) || (err == nil) != strings.Contains(said, "Installed") {
			t.Fatalf("want %q; got %v and:\n%s", want, err, said)
		}
	}
	install(dir, "AMD64", "Next: ohmo init")
	install(server.URL+"/", "ARM64", "ohmo gateway restart")
	if err := os.Truncate(filepath.Join(dir, "ohmo_1.2.3_windows_amd64.zip"), 100); err != nil {
		t.Fatal(err)
	}
	install(dir, "AMD64", "checksum")
	left, _ := os.ReadDir(folder)
	if content, _ := os.ReadFile(filepath.Join(folder, "ohmo.exe")); len(left) != 2 || !strings.HasSuffix(string(content), "ohmo.exe windows/arm64") {
		t.Errorf("the folder holds %v, and ohmo.exe is %q", left, content)
	}
}

func TestInstallerChangesNothingWhenItCannotTrustTheArchive(t *testing.T) {
	damaged := made(t)
	if err := os.Truncate(filepath.Join(damaged, "ohmo_1.2.3_"+runtime.GOOS+"_"+runtime.GOARCH+".tar.gz"), 100); err != nil {
		t.Fatal(err)
	}
	for want, source := range map[string]string{"does not match its checksum": damaged, "no archive for": made(t, "windows/amd64"), "cannot get checksums.txt": t.TempDir()} {
		home := t.TempDir()
		said, err := install(home, source)
		if left, _ := os.ReadDir(home); err == nil || !strings.Contains(said, want) || len(left) > 0 {
			t.Errorf("want %q; got %v, left %v, and:\n%s", want, err, left, said)
		}
	}
}
