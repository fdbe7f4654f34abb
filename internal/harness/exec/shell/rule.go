package shell

import (
	"regexp"
	"slices"
	"strings"
)

// Rule is what stands in the brackets of "Bash(git add:*)". A "*" is any text,
// and a final ":*" or " *" is any further arguments, or none.
type Rule struct {
	pattern *regexp.Regexp
	// namesRunner means that the user wrote out a wrapper, as in "npx:*".
	namesRunner bool
}

// NewRule reads a rule, in which "~/" starts at home.
func NewRule(text, home string) Rule {
	text, tail := strings.ToValidUTF8(text, "\uFFFD"), ""
	if strings.HasSuffix(text, ":*") || strings.HasSuffix(text, " *") {
		text, tail = text[:len(text)-2], "( .*)?"
	}
	// Quotes are removed from the rule as they are from commands.
	words := strings.Fields(text)
	if cd, commands := Plain(text, home); cd == "" && len(commands) == 1 {
		words = commands[0]
	}
	expr := strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(strings.Join(words, " "), "\uFFFD")), `\*`, ".*")
	return Rule{regexp.MustCompile("(?s)^" + expr + tail + "$"), len(words) > 0 && mayRunOthers(words)}
}

// Matches takes one of [Findings.Commands].
func (r Rule) Matches(command string) bool { return r.pattern.MatchString(command) }

// Covered reports whether line is plain, and each command in it matches a rule.
func Covered(line, home string, rules []Rule) bool {
	_, commands := Plain(line, home)
	for _, args := range commands {
		// A program named "git add/x" is not git.
		if strings.ContainsAny(args[0], " \t\n") || !slices.ContainsFunc(rules, func(r Rule) bool {
			return r.Matches(strings.Join(args, " ")) && (r.namesRunner || !mayRunOthers(args))
		}) {
			return false
		}
	}
	return len(commands) > 0
}

// mayRunOthers is runsOthers for a rule, which unlike a grant's scope may end before the words
// that say what is run.
func mayRunOthers(args []string) bool {
	name := programName(args[0])
	return runsOthers(args) || shellState[name] && name != "cd" || name == "git" && len(args) > 1 && !isOperand(args[1])
}
