package work

import (
	"errors"
	"fmt"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/harness/tools/mail"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/webclient"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// Watch is what a job looks at without the model. Its agent starts only if that has changed. Its JSON form is stored.
type Watch struct {
	URL     string       `json:"url,omitempty" jsonschema:"a page or a feed"`
	Command string       `json:"command,omitempty" jsonschema:"its output is compared; have it print only what matters, and exit with 0"`
	Mail    *mail.Filter `json:"mail,omitempty" jsonschema:"new mail that matches; {} for all"`
}

func (w Watch) check() error {
	given := 0
	for _, set := range []bool{w.URL != "", strings.TrimSpace(w.Command) != "", w.Mail != nil} {
		if set {
			given++
		}
	}
	switch {
	case given != 1:
		return errors.New("a watch takes one of url, command and mail")
	case len(w.URL)+len(w.Command) > maxTextBytes:
		return fmt.Errorf("what a watch looks at may take %d bytes to say", maxTextBytes)
	case w.URL != "":
		_, err := webclient.ParseURL(w.URL)
		return err
	}
	return nil
}

// Describe is a line of plain text.
func (w Watch) Describe(l lang.Lang) string {
	switch {
	case w.Mail != nil:
		return l.T("Only on %s", w.Mail.Describe(l))
	case w.URL != "":
		return l.T("Only when this changes: %s", w.URL)
	}
	return l.T("Only when this command's output changes: %s", w.Command)
}

// Command returns the shell line that each of a job's runs starts with, if any.
func (j Job) Command() string {
	if j.Watch != nil {
		return j.Watch.Command
	}
	if j.Kind == ShellWork {
		return j.Text
	}
	return ""
}
