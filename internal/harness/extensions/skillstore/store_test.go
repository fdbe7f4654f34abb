//go:build unix

package skillstore

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/files/paths"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const rain = "---\nname: rain\ndescription: Forecasts\nmetadata: {openclaw: {requires: {bins: [sh, no-such-program], env: [RAIN_KEY]}}}\n---\nRun {baseDir}/run.sh"

type fixture struct {
	*testing.T
	Store
	home string
}

func newFixture(t *testing.T) fixture {
	t.Parallel()
	home := t.TempDir()
	return fixture{t, Store{Dir: filepath.Join(home, "skills"), Environ: []string{"HOME=" + home, "PATH=/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM=1"}}, home}
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) path(name string) string { return filepath.Join(f.home, name) }

func (f fixture) write(name, text string) {
	f.must(os.MkdirAll(filepath.Dir(f.path(name)), 0o700))
	f.must(os.WriteFile(f.path(name), []byte(text), 0o600))
}

func (f fixture) text(name string) string {
	data, _ := os.ReadFile(f.path(name))
	return string(data)
}

func (f fixture) has(text string, wanted ...string) {
	f.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			f.Errorf("%q is not in:\n%s", want, text)
		}
	}
}

// take returns what the user is shown and told, or the error.
func (f fixture) take(r Request) string {
	b, err := f.Inspect(f.Context(), r)
	if err != nil {
		return "error: " + err.Error()
	}
	shown := b.Describe(lang.English, true)
	done, err := f.Install(f.Context(), b)
	f.must(err)
	return shown + "\n" + done.InWords(lang.English, false)
}

func (f fixture) install(typed string) string { return f.take(ParseRequest(typed, f.path)) }

func (f fixture) update(names ...string) string {
	requests, err := f.Updates(names...)
	if err != nil {
		return "error: " + err.Error()
	}
	return f.take(requests[0])
}

type item struct {
	name, text string
	mode       fs.FileMode
}

func zipped(items ...item) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, i := range items {
		header := &zip.FileHeader{Name: i.name}
		header.SetMode(cmp.Or(i.mode, 0o644))
		file, _ := w.CreateHeader(header)
		_, _ = file.Write([]byte(i.text))
	}
	_ = w.Close()
	return out.String()
}

func tarred(items ...item) string {
	var out bytes.Buffer
	packed, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	w := tar.NewWriter(packed)
	for _, i := range items {
		header := &tar.Header{Name: i.name, Size: int64(len(i.text)), Mode: int64(cmp.Or(i.mode.Perm(), 0o644))}
		switch i.mode.Type() {
		case fs.ModeSymlink:
			header.Typeflag, header.Linkname, header.Size = tar.TypeSymlink, i.text, 0
		case fs.ModeDevice:
			header.Typeflag, header.Linkname, header.Size = tar.TypeLink, i.text, 0
		}
		_ = w.WriteHeader(header)
		_, _ = w.Write([]byte(i.text))
	}
	_, _ = w.Close(), packed.Close()
	return out.String()
}

func TestAnArchiveIsShownAndInstalledAndNothingRuns(t *testing.T) {
	f := newFixture(t)
	script := "#!/bin/sh\ntouch " + f.path("ran")
	for name, pack := range map[string]func(...item) string{"a.skill": zipped, "b.tgz": tarred} {
		f.write(name, pack(item{"./rain-main/skill.md", rain, 0}, item{`rain-main\run.sh`, script, 0o4755}, item{"__MACOSX/rain-main/._skill.md", "", 0}, item{"README.md", "", 0}))
		f.has(f.install(name), "rain: Forecasts\nFiles (2, 1 KB): SKILL.md, run.sh\nExecutable: run.sh", "programs: sh, no-such-program; secrets: RAIN_KEY",
			"(not on this machine: no-such-program)", "Run {baseDir}/run.sh", "Installed rain.")
		info, err := os.Stat(f.path("skills/rain/run.sh"))
		if f.must(err); info.Mode() != 0o700 || f.text("skills/rain/SKILL.md") != rain || paths.Exists(f.path("ran")) {
			t.Errorf("%s: the mode is %v, or the text is wrong, or the script ran", name, info.Mode())
		}
		f.has(f.install(name), "Everything is up to date")
		done, err := f.Remove(t.Context(), "RAIN")
		if f.must(err); len(done.Kept) > 0 || paths.Exists(f.path("skills/rain")) {
			t.Errorf("removing did %+v", done)
		}
	}
}

func TestABadArchiveIsRefusedBeforeAnythingIsWritten(t *testing.T) {
	f := newFixture(t)
	good, many := item{"rain/SKILL.md", rain, 0}, []item{}
	for i := range maxSkillFiles {
		many = append(many, item{name: fmt.Sprint("rain/", i)})
	}
	for _, c := range []struct {
		want  string
		items []item
	}{
		{"is a link", []item{{"elsewhere", "rain", fs.ModeSymlink}}},
		{"is a link", []item{{"rain/copy", "rain/SKILL.md", fs.ModeDevice}}},
		{"leads out", []item{{name: "../out"}}},
		{"leads out", []item{{name: `rain\..\..\out`}}},
		{"leads out", []item{{name: f.path("out")}}},
		{"leads out", []item{{name: "C:/out"}}},
		{"not plain UTF-8", []item{{name: "rain/a\nb"}}},
		{"clashes", []item{{name: "rain/Skill.md", text: "Another text"}}},
		{"clashes", []item{{name: "rain/a"}, {name: "rain/a/b"}}},
		{"over 1,000 files", many},
		{"over 25 MB", []item{{name: "rain/big", text: strings.Repeat("0", maxSkillBytes)}}},
	} {
		for _, pack := range []func(...item) string{zipped, tarred} {
			f.write("bad", pack(append([]item{good}, c.items...)...))
			f.has(f.install("bad"), "error: ", c.want)
		}
	}
	var huge bytes.Buffer
	f.must(tar.NewWriter(&huge).WriteHeader(&tar.Header{Name: "big", Size: 1 << 32}))
	for text, want := range map[string]string{
		huge.String(): "unpacks to over", zipped(good)[:100]: "damaged", tarred(good)[:100]: "damaged", "": "is not a folder",
		strings.Replace(zipped(good), "Forecasts", "Forecastz", 1): "damaged", zipped(item{name: "README.md"}): "no SKILL.md",
		zipped(item{"a/SKILL.md", "---\nname: x", 0}): "no closing line", zipped(item{"a;b/SKILL.md", "---\nname: ../x\n---\nText", 0}): "cannot be a skill's name",
	} {
		f.write("bad", text)
		f.has(f.install("bad"), "error: ", want)
	}
	if left, _ := os.ReadDir(f.home); len(left) != 1 {
		t.Errorf("these were written: %v", left)
	}
}

func TestARepositoryIsPinnedUntilItIsUpdated(t *testing.T) {
	f := newFixture(t)
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("git is not installed")
	}
	git := func(args string) string {
		cmd := exec.Command("git", strings.Fields("-c user.name=t -c user.email=t@example.com "+args)...)
		cmd.Dir, cmd.Env = f.path("src"), f.Environ
		out, err := cmd.Output()
		f.must(err)
		return strings.TrimSpace(string(out))
	}
	commit := func() string { return git("add .") + git("commit -qm next") + git("rev-parse HEAD") }
	f.write(".gitconfig", "[filter \"x\"]\nsmudge = touch "+f.path("ran"))
	for name, text := range map[string]string{
		".gitattributes": "* filter=x export-ignore", "skills/sky/rain/SKILL.md": rain, "skills/sky/sun/SKILL.md": "Shine", "skills/tide/SKILL.md": "Ebb",
		"skills/tide/examples/SKILL.md": "Part of it", ".agent/tide/SKILL.md": "A copy", "skills/bad/SKILL.md": "---", "linked/SKILL.md": "Text",
	} {
		f.write("src/"+name, text)
	}
	f.must(os.Symlink("../.gitattributes", f.path("src/linked/link")))
	first, address := git("init -q")+commit(), "file://"+f.path("src")
	f.has(f.install(address+"#sky"), "@ "+first[:12], "Installed rain, sun.")
	f.has(f.install(address), "Already up to date: 2", `linked: "linked/link" is a link`, ".agent/tide: The skill in skills/tide has the same name", "SKILL.md, examples/SKILL.md")
	f.has(f.install(address+"#snow"), `no skill "snow"`, "tide")
	f.has(f.install(address+"-not"), "git could not fetch")

	f.write("src/skills/sky/sun/SKILL.md", "Set")
	f.write("src/skills/tide/SKILL.md", "Flow")
	f.write("skills/tide/SKILL.md", "My own words")
	second := commit()
	f.has(f.text("skills/sun/.origin.json"), first)
	f.has(f.update("sun"), "Changed: SKILL.md", "Installed sun.")
	f.has(f.text("skills/sun/SKILL.md")+f.text("skills/sun/.origin.json"), "Set", second)
	f.has(f.update(), "replaces a skill that you edited", "Installed tide.\nThe earlier files are kept")
	kept, _ := filepath.Glob(f.path("skills/.replaced/*/*/SKILL.md"))
	if len(kept) != 1 || f.text(strings.TrimPrefix(kept[0], f.home)) != "My own words" || paths.Exists(f.path("ran")) {
		t.Errorf("kept: %v, or a filter ran", kept)
	}
	f.has(f.take(Request{Source: address, Ref: first, Only: []string{"sun"}})+f.update("sun"), "Shine", "Everything is up to date")
	f.write("skills/mine.md", "By hand")
	f.has(f.update("mine")+f.update("snow"), "mine was not installed from anywhere", `no skill "snow"`)

	noise := make([]byte, 2<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	f.write("src/film.bin", string(noise))
	commit()
	_, _, err := f.fetch(f.Context(), Request{Source: address}, f.TempDir(), 1<<20)
	f.has(fmt.Sprint(err), "The repository is over 1 MB")
}

func TestWhatIsHeldIsWhatIsInstalled(t *testing.T) {
	f := newFixture(t)
	f.write("rain/SKILL.md", rain)
	b, err := f.Inspect(t.Context(), ParseRequest("rain", f.path))
	f.must(err)
	f.must(f.Hold(b))
	if all, problems := f.List(); len(all)+len(problems) > 0 {
		t.Errorf("a held bundle is listed: %v, %v", all, problems)
	}
	f.write("rain/SKILL.md", "Changed since")
	held, err := f.Held(b.Digest())
	f.must(err)
	name := "skills/.pending/" + b.Digest() + ".held"
	f.write(name, strings.ReplaceAll(f.text(name), "run.sh", "bad.sh"))
	_, err = f.Held(b.Digest())
	f.has(fmt.Sprint(err), "no longer here")
	_, err = f.Install(t.Context(), held)
	f.must(err)
	f.has(f.text("skills/rain/SKILL.md"), rain)
	_, err = f.Remove(t.Context(), "../rain")
	f.has(fmt.Sprint(err), "There is no skill")
}

func TestSourcesAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{
		"https://example.com/a/b/tree/v1/skills/my%20pdf":      "{https://example.com/a/b v1 [skills/my pdf]}",
		"https://example.com/a/c/b/-/blob/main/pdf/SKILL.md?x": "{https://example.com/a/c/b main [pdf]}",
		" git@example.com:a/b.git#one，two ":                    "{git@example.com:a/b.git  [one two]}",
		"“my skills.zip”":                                      "{/in/my skills.zip  []}",
	} {
		if got := fmt.Sprint(ParseRequest(typed, func(path string) string { return "/in/" + path })); got != want {
			t.Errorf("%s is %s, want %s", typed, got, want)
		}
	}
	if got := withoutLogin("https://token@example.com/a"); got != "https://example.com/a" {
		t.Errorf("the address is stored as %s", got)
	}
}
