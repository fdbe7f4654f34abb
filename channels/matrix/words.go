package matrix

import (
	"net/url"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"

	"github.com/ohmo-dev/ohmo/channels"
)

// link is one in a message's HTML.
type link struct{ target, label string }

// user returns whom the link mentions, or "".
func (l link) user() string {
	rest, ok := strings.CutPrefix(l.target, "https://matrix.to/#/")
	rest, _, _ = strings.Cut(rest, "?")
	if id, _ := url.PathUnescape(rest); ok && isUserID(id) {
		return id
	}
	return ""
}

// links leaves out those in the copy of a quoted message.
func (m content) links() (links []link) {
	source := m.HTML
	if _, after, quotes := strings.Cut(source, "</mx-reply>"); quotes {
		source = after
	}
	inLink := false
	for tokens := html.NewTokenizer(strings.NewReader(source)); tokens.Next() != html.ErrorToken; {
		switch t := tokens.Token(); {
		case t.Type == html.TextToken && inLink:
			links[len(links)-1].label += t.Data
		case t.Type != html.TextToken && t.Data == "a":
			i := slices.IndexFunc(t.Attr, func(a html.Attribute) bool { return a.Key == "href" })
			if inLink = i >= 0; inLink {
				links = append(links, link{target: t.Attr[i].Val})
			}
		}
	}
	return links
}

// words returns the plain text, without the copy of a quoted message that older apps put first, and with the links that only the HTML has.
func (m content) words() string {
	text := m.Body
	if m.Relation.ReplyTo.Event != "" && (strings.HasPrefix(text, "> <") || strings.HasPrefix(text, "> * <")) {
		for strings.HasPrefix(text, ">") {
			_, text, _ = strings.Cut(text, "\n")
		}
	}
	lines := []string{strings.TrimSpace(text)}
	for _, l := range m.links() {
		if l.user() == "" && !strings.Contains(text, l.target) && !strings.HasSuffix(strings.TrimSuffix(l.target, "/"), l.label) {
			lines = append(lines, l.label+": "+l.target)
		}
	}
	return strings.Join(lines, "\n")
}

// mentioned returns the users whom a message mentions.
func (m content) mentioned() (users []string) {
	if m.Mentions != nil {
		users = slices.Clone(m.Mentions.Users)
	}
	for _, l := range m.links() {
		if user := l.user(); user != "" {
			users = append(users, user)
		}
	}
	return users
}

// withoutAddress removes the words that address the bot from a message's text, and reports whether there were any.
// In a private chat only leading ones do that; later ones are part of the sentence.
func (m content) withoutAddress(text string, bot channels.Sender, group bool) (string, bool) {
	var forms []string
	for _, l := range m.links() {
		if l.user() == bot.ID && l.label != "" {
			forms = append(forms, "["+l.label+"]("+l.target+")", bot.ID, "@"+l.label, l.label)
		}
	}
	for _, form := range append(forms, bot.ID) {
		before, after, found := strings.Cut(text, form)
		if !found || !group && before != "" {
			continue
		}
		if before == "" {
			after = strings.TrimLeft(after, ",:")
		}
		return strings.TrimSpace(strings.TrimSuffix(before, " ") + after), true
	}
	// Through a bridge, or typed by hand, a mention is only a name.
	for _, form := range []string{bot.Name + ":", "@" + bot.Name + ":", "@" + bot.Name + " "} {
		if len(text) >= len(form) && strings.EqualFold(text[:len(form)], form) {
			return strings.TrimSpace(text[len(form):]), true
		}
	}
	return text, false
}

// asCommand gives a text that starts with "!name" its slash, and reports whether it is one of the bot's commands.
// Any lower-case word counts where the message is for the bot, since skills are not on the menu.
func (c *Channel) asCommand(text string, forBot bool) (string, bool) {
	if !strings.HasPrefix(text, "!") && !strings.HasPrefix(text, "/") {
		return text, false
	}
	word := text[1:]
	if end := strings.IndexFunc(word, unicode.IsSpace); end >= 0 {
		word = word[:end]
	}
	menu := c.menu.Load()
	onMenu := menu != nil && slices.ContainsFunc(*menu, func(command channels.Command) bool { return strings.EqualFold(command.Name, word) })
	isName := word != "" && unicode.IsLower(rune(word[0])) && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz0123456789_-") == ""
	if onMenu || forBot && isName {
		return "/" + text[1:], onMenu
	}
	return text, false
}
