package main

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/rpmpack"
)

const summary = "A personal AI agent for chat apps, a browser and the terminal"

// recommended are the sandbox, git and the reader of PDFs, which Debian and Fedora name alike.
var recommended = []string{"bubblewrap", "git", "poppler-utils"}

// linuxPackage is the files of one architecture, named by their paths from the root.
type linuxPackage struct {
	version, arch string
	files         []file
}

func under(dir string, files []file) (moved []file) {
	for _, f := range files {
		moved = append(moved, file{dir + "/" + f.name, f.mode, f.content})
	}
	return moved
}

// sortable has 1.2.3-rc.1 come before 1.2.3 in both package managers.
func (p linuxPackage) sortable() string { return strings.ReplaceAll(p.version, "-", "~") }

// deb is an ar archive of three members, as deb(5) describes it.
func (p linuxPackage) deb() (file, error) {
	var data []file
	size := 0
	for _, f := range p.files {
		// dpkg makes no folder that the archive does not list.
		for i, c := range f.name {
			if folder := "./" + f.name[:i+1]; c == '/' && !slices.ContainsFunc(data, func(d file) bool { return d.name == folder }) {
				data = append(data, file{name: folder, mode: 0o755})
			}
		}
		data, size = append(data, file{"./" + f.name, f.mode, f.content}), size+len(f.content)
	}
	control := fmt.Sprintf("Package: ohmo\nVersion: %s\nArchitecture: %s\nMaintainer: The ohmo project\nInstalled-Size: %d\nDepends: ca-certificates\nRecommends: %s\nSection: utils\nPriority: optional\nDescription: %s\n",
		p.sortable(), p.arch, size>>10, strings.Join(recommended, ", "), summary)
	controlTar, controlErr := packTar([]file{{"./control", 0o644, []byte(control)}})
	dataTar, dataErr := packTar(data)
	out := bytes.NewBufferString("!<arch>\n")
	for _, member := range []file{{name: "debian-binary", content: []byte("2.0\n")}, {name: "control.tar.gz", content: controlTar}, {name: "data.tar.gz", content: dataTar}} {
		fmt.Fprintf(out, "%-16s%-12d%-6d%-6d%-8o%-10d`\n%s%s", member.name, packedAt.Unix(), 0, 0, 0o100644, len(member.content), member.content, "\n"[:len(member.content)%2])
	}
	return file{"ohmo_" + p.version + "_" + p.arch + ".deb", 0o644, out.Bytes()}, errors.Join(controlErr, dataErr)
}

func (p linuxPackage) rpm() (file, error) {
	arch := map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[p.arch]
	about := rpmpack.RPMMetaData{
		Name: "ohmo", Summary: summary, Description: summary, Version: p.sortable(), Release: "1", Arch: arch, Licence: "MIT", BuildTime: packedAt,
		Requires: rpmpack.Relations{{Name: "ca-certificates"}},
	}
	for _, name := range recommended {
		about.Recommends = append(about.Recommends, &rpmpack.Relation{Name: name})
	}
	rpm, err := rpmpack.NewRPM(about)
	if err != nil {
		return file{}, err
	}
	for _, f := range p.files {
		rpm.AddFile(rpmpack.RPMFile{Name: "/" + f.name, Body: f.content, Mode: uint(f.mode), Owner: "root", Group: "root", MTime: uint32(packedAt.Unix())})
	}
	var out bytes.Buffer
	err = rpm.Write(&out)
	return file{"ohmo-" + p.version + "-1." + arch + ".rpm", 0o644, out.Bytes()}, err
}
