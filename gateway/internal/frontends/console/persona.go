package console

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/files/textfile"
)

const maxPersonaBytes = 128 << 10

type personaList struct {
	Files []personaFile `json:"files"`
}

type personaFile struct {
	Name string `json:"name"`
	// Problem says why it cannot be edited here.
	Problem string `json:"problem,omitempty"`
	personaText

	path string
}

// personaText is a file's text. In a change, Revision is that of the text it replaces.
type personaText struct {
	Text     string `json:"text"`
	Revision string `json:"revision"`
}

func (v *apiCall) persona() (list personaList, err error) {
	name, found := v.Workspace.FindPersona(cmp.Or(v.query("of"), config.DefaultPersona))
	if !found {
		return list, missing("persona")
	}
	for _, path := range v.Workspace.OfPersona(name).PersonaPaths() {
		if filepath.Ext(path) == ".md" {
			list.Files = append(list.Files, readPersona(path))
		}
	}
	return list, nil
}

func readPersona(path string) personaFile {
	text, err := textfile.Read(path)
	file := personaFile{Name: filepath.Base(path), path: path}
	file.Text, file.Revision = text.Content, fmt.Sprintf("%.8x", sha256.Sum256([]byte(text.Content)))
	switch {
	case err != nil:
		file.Problem = err.Error()
	case len(text.Content) > maxPersonaBytes:
		file.Text, file.Problem = "", fmt.Sprintf("it has more than %d KB; shorten it in an editor", maxPersonaBytes>>10)
	}
	return file
}

func (v *apiCall) savePersona(change personaText) (personaFile, error) {
	// This keeps the version of user.md that is about to go.
	if err := v.Memory.Of(v.tx, v.owner).Refresh(); err != nil {
		return personaFile{}, err
	}
	list, err := v.persona()
	i := slices.IndexFunc(list.Files, func(f personaFile) bool { return f.Name == v.param("name") })
	if i < 0 {
		return personaFile{}, cmp.Or(err, missing("persona file"))
	}
	file := list.Files[i]
	switch {
	case file.Problem != "":
		return file, people.Refusal(file.Name + ": " + file.Problem)
	case len(change.Text) > maxPersonaBytes:
		return file, people.Refusal(fmt.Sprintf("a persona file may have at most %d KB", maxPersonaBytes>>10))
	case change.Revision != file.Revision:
		return file, failure{http.StatusConflict, v.T("%s has changed since you opened it.", file.Name)}
	}
	text, mode := strings.ReplaceAll(change.Text, "\r\n", "\n"), os.FileMode(0o600)
	if info, err := os.Stat(file.path); err == nil {
		mode = info.Mode().Perm()
	}
	if err := textfile.Write(file.path, text, mode); err != nil {
		return file, people.Refusal(err.Error())
	}
	return readPersona(file.path), nil
}
