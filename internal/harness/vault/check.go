package vault

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const (
	// MaxValueBytes leaves room for a private key with its certificates.
	MaxValueBytes = 32 << 10
	maxHosts      = 20
)

// Refusal is input that its author can mend. [lang.Lang.Explain] translates its Reason.
type Refusal struct{ Reason error }

func (r Refusal) Error() string { return r.Reason.Error() }

var (
	variableName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Z][A-Z0-9_]{0,63}$`) })
	// credentialName matches the names that no program takes for a setting, whatever they start with.
	credentialName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`_(TOKEN|KEY|SECRET|PASSWORD)$`) })
	// settingName matches the variables that decide what a command runs, whom it trusts or where it connects.
	settingName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(` + strings.Join([]string{
			`HOME|USER|LOGNAME|SHELL|PWD|OLDPWD|IFS|ENV|BASHOPTS|SHELLOPTS|PS[0-4]|PROMPT_COMMAND|ZDOTDIR|TERM|LANG|LANGUAGE|TZ|TMP|TEMP|TMPDIR`,
			`EDITOR|VISUAL|PAGER|BROWSER|LESSOPEN|CC|CXX|MAKEFLAGS|HOSTALIASES|PATHEXT|COMSPEC|SYSTEMROOT|USERPROFILE`,
			`GOFLAGS|GOROOT|GOENV|GOTOOLCHAIN|GOCACHE|GOMODCACHE|RUBYOPT|RUBYLIB|SSLKEYLOGFILE`,
			`.*(PATH|PROXY|_OPTIONS|_OPTS|_HOME|_CA_BUNDLE|ASKPASS)`,
			`(BASH|GIT|SSH|SSL|OPENSSL|NODE|NPM_CONFIG|PIP|UV|CARGO|RUSTC|XDG|LC|GLIBC|MALLOC)_.*|(PYTHON|PERL).*`,
		}, "|") + `)$`)
	})
	reservedName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(LD|DYLD|OHMO|OPENHARNESS)_`) })
)

// Check returns a secret's name and hosts in their one spelling, or a [Refusal].
func Check(name string, hosts []string) (string, []string, error) {
	refuse := func(reason error) (string, []string, error) { return "", nil, Refusal{reason} }
	name = strings.TrimSpace(name)
	// Whatever follows a "=" may be the value, which no message may repeat.
	if before, _, ok := strings.Cut(name, "="); ok {
		name = before + "=…"
	}
	switch {
	case !variableName().MatchString(name):
		return refuse(lang.Errorf("%.80q cannot name a secret: use capital letters, digits and _, as in GITHUB_TOKEN", name))
	case reservedName().MatchString(name), settingName().MatchString(name) && !credentialName().MatchString(name):
		return refuse(lang.Errorf("%s is a variable that changes how programs run; choose another name, such as GITHUB_TOKEN", name))
	}
	listed := strings.FieldsFunc(strings.Join(hosts, ","), func(r rune) bool { return strings.ContainsRune(", \t\r\n，", r) })
	if len(listed) > maxHosts {
		return refuse(lang.Errorf("a secret may have %d hosts; *.example.com stands for all under one name", maxHosts))
	}
	parsed, err := permit.ParseHosts(listed)
	switch {
	case err != nil:
		return refuse(err)
	case len(parsed) == 0, slices.Contains(parsed, permit.Registries):
		return refuse(lang.Errorf("name each host that the secret may be sent to, such as api.github.com or 127.0.0.1:5432"))
	}
	return name, parsed, nil
}

// checkValue drops the blanks and line ends that come with pasting and piping.
func checkValue(value string) (string, error) {
	switch value = strings.TrimSpace(strings.ReplaceAll(value, "\r\n", "\n")); {
	case value == "":
		return "", Refusal{lang.Errorf("the value is empty")}
	case len(value) > MaxValueBytes:
		return "", Refusal{lang.Errorf("the value has over %d KB", MaxValueBytes>>10)}
	case !utf8.ValidString(value) || strings.ContainsRune(value, 0):
		return "", Refusal{lang.Errorf("the value is not text; encode it first, as with base64")}
	}
	return value, nil
}
