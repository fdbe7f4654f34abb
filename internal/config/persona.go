package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/files/textfile"
)

// Persona is the text of the files that shape the agent, without surrounding
// space. A missing file is empty.
type Persona struct {
	Soul, Identity, User, Bootstrap string
}

// Persona reads the files afresh, so an edit shows at once.
func (w Workspace) Persona() (Persona, error) { return w.persona(nil) }

// PersonaAfterInit is what Persona would return after [Workspace.Init]. It writes nothing.
func (w Workspace) PersonaAfterInit() (Persona, error) { return w.persona(w.seeds()) }

func (w Workspace) persona(seeded []string) (Persona, error) {
	var errs []error
	read := func(name string) string {
		if slices.Contains(seeded, name) && !w.has(name) {
			template, err := templates.ReadFile("templates/" + name)
			errs = append(errs, err)
			return strings.TrimSpace(string(template))
		}
		text, err := readText(w.path(name))
		errs = append(errs, err)
		return text
	}
	persona := Persona{Soul: read(soulFile), Identity: read(identityFile), User: read(userFile), Bootstrap: read(bootstrapFile)}
	return persona, errors.Join(errs...)
}

// Member is where the files of someone other than the owner go. They need not exist yet.
type Member struct {
	Dir, WorkDir, UserFile string
}

// Member returns a person's places. Whatever id holds, they are inside people/.
func (w Workspace) Member(id string) Member {
	dir := filepath.Join(w.Dir, peopleDir, fileName(id))
	return Member{Dir: dir, WorkDir: filepath.Join(dir, workDir), UserFile: filepath.Join(dir, userFile)}
}

// Profile returns the path of a person's user.md.
func (w Workspace) Profile(id string, owner bool) string {
	if owner {
		return w.path(userFile)
	}
	return w.Member(id).UserFile
}

// fileName makes an id safe as one part of a path.
func fileName(id string) string {
	return cmp.Or(strings.ReplaceAll(url.QueryEscape(id), ".", "%2E"), "%")
}

// User returns the member's user.md, which is empty if it is missing. A link
// counts as missing, since it could lead to what they may not read.
func (m Member) User() (string, error) {
	if info, err := os.Lstat(m.UserFile); err == nil && !info.Mode().IsRegular() {
		return "", nil
	}
	return readText(m.UserFile)
}

// maxPersonaBytes is far more than any model can take with every request.
const maxPersonaBytes = 1 << 20

func readText(path string) (string, error) {
	text, err := textfile.Read(path)
	if len(text.Content) > maxPersonaBytes {
		return "", fmt.Errorf("%s is over %d MB; shorten it", path, maxPersonaBytes>>20)
	}
	return strings.TrimSpace(text.Content), err
}
