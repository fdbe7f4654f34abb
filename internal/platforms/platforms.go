package platforms

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/suggest"
)

// Set knows the built-in platforms and those that it holds, which are of channels given
// through the Go API. A nil Set is ready to use.
type Set []channels.Platform

// Of returns the Set for some given channels.
func Of(given []channels.Channel) (Set, error) {
	var s Set
	for _, c := range given {
		p := s.Named(c.Name())
		if d, ok := c.(channels.Describer); ok {
			p = d.Platform()
		}
		switch {
		case !isName(c.Name()):
			return nil, fmt.Errorf("a channel cannot be named %q; use lower-case letters, digits, - and _, and neither web nor group", c.Name())
		case p.Name != c.Name():
			return nil, fmt.Errorf("the channel %q describes the platform %q; give both one name", c.Name(), p.Name)
		case slices.Contains(Names(s), p.Name):
			return nil, fmt.Errorf("two channels are named %q", p.Name)
		}
		s = append(s, p)
	}
	return s, nil
}

// Named returns a channel's platform, with the defaults filled in. Any name has one.
func (s Set) Named(name string) channels.Platform {
	p, all := channels.Platform{Name: name}, slices.Concat(s, BuiltIn)
	if i := slices.Index(Names(all), name); i >= 0 {
		p = all[i]
	}
	p.Title, p.CommandSign = cmp.Or(p.Title, name), cmp.Or(p.CommandSign, "/")
	if p.ParseID == nil {
		p.ParseID = func(text string) (string, bool) {
			return text, text != "" && text != "*" && !strings.ContainsFunc(text, unicode.IsSpace)
		}
	}
	return p
}

// ParseAccount returns a typed account as CHANNEL:ID. The id may hold colons of its own,
// and a "|username" after it is dropped.
func (s Set) ParseAccount(text string) (string, error) {
	name, id, _ := strings.Cut(text, ":")
	id, _, _ = strings.Cut(id, "|")
	name, err := ParseName(name)
	id, ok := s.Named(name).ParseID(strings.TrimSpace(id))
	if err != nil || !ok {
		return "", fmt.Errorf("must be a channel and a user id (not a username), such as %q%s", ExampleAccount(), didYouMean(name))
	}
	return name + ":" + id, nil
}

// ParseName returns a typed channel's name. It need not be a built-in one, since a
// program may add its own, but a likely misspelling of one is refused.
func ParseName(text string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(text))
	if !isName(name) || didYouMean(name) != "" {
		return name, fmt.Errorf("must be one of %s%s", strings.Join(Names(BuiltIn), ", "), didYouMean(name))
	}
	return name, nil
}

var nameForm = regexp.MustCompile(`^[a-z][a-z0-9_-]*$`)

// isName leaves out "web", which is the console's chat, and "group", which starts a group's name as a holder.
func isName(name string) bool { return nameForm.MatchString(name) && name != "web" && name != "group" }

// didYouMean is "" unless name looks like a misspelt built-in one. A digit, - or _ marks it as meant.
func didYouMean(name string) string {
	if meant, ok := suggest.Nearest(name, Names(BuiltIn)); ok && meant != name && !strings.ContainsAny(name, "0123456789-_") {
		return fmt.Sprintf("; did you mean %q?", meant)
	}
	return ""
}

// Names returns the names of some platforms.
func Names(list []channels.Platform) (names []string) {
	for _, p := range list {
		names = append(names, p.Name)
	}
	return names
}

// Key returns the value of a text key in s, and the variable that beats it. Either may be empty.
func Key(s channels.Settings, key string) (value, variable string) {
	fields := reflect.ValueOf(s).Elem()
	for _, f := range reflect.VisibleFields(fields.Type()) {
		if f.Tag.Get("json") == key {
			return fields.FieldByIndex(f.Index).String(), f.Tag.Get("env")
		}
	}
	return "", ""
}

// ExampleAccount returns an account for help texts.
func ExampleAccount() string { return BuiltIn[0].Name + ":" + BuiltIn[0].ExampleID }

// ExampleVariable returns the variable of a bot's token, for help texts.
func ExampleVariable() string {
	_, variable := Key(BuiltIn[0].NewSettings(), BuiltIn[0].CredentialKey)
	return variable
}

// GroupCreators returns the titles of the platforms where /group works, for help texts.
func GroupCreators(l lang.Lang) string {
	var titles []string
	for _, p := range BuiltIn {
		if p.CreatesGroups {
			titles = append(titles, cmp.Or(p.LocalTitles[string(l)], p.Title))
		}
	}
	return strings.Join(titles, "/")
}
