package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// scopeOf returns the start of a command that says what it runs. The words are
// quoted, so that different starts never give the same scope.
func scopeOf(args []string) (string, bool) {
	n := scopeLength(args)
	words := make([]string, n)
	for i := range words {
		var err error
		if words[i], err = syntax.Quote(args[i], syntax.LangBash); err != nil {
			return "", false
		}
	}
	return strings.Join(words, " "), n > 0
}

// scopeLength counts the words of a command's scope, and is 0 if it has none.
func scopeLength(args []string) int {
	name := programName(args[0])
	switch {
	case args[0] == "" || args[0][0] == '%' || shellState[name] || runsOthers(args) || isDestructive(args):
		return 0
	case name == "python" && len(args) > 2 && args[1] == "-m":
		module, _, _ := strings.Cut(args[2], ".")
		if n := scopeLength(append([]string{module}, args[3:]...)); n > 0 && !runnerModules[module] {
			return 2 + n
		}
		return 0
	case shells[name] || interpreters[name]:
		if len(args) < 2 || !isOperand(args[1]) || isStream(args[1]) {
			return 0
		}
		return 2
	case takesTargets[name]:
		if slices.ContainsFunc(args[1:], func(arg string) bool { return !isOperand(arg) || strings.Contains(arg, "=") }) {
			return 0
		}
		return len(args)
	case cloudTools[name]:
		n := 1
		for n < len(args) && isOperand(args[n]) {
			n++
		}
		if n < 3 {
			return 0
		}
		return n
	case name == "sed" && !isPlainSed(args[1:]):
		return 0
	}
	n := 1
	for ; n < len(args) && hasSubcommands[name]; n++ {
		if !isOperand(args[n]) {
			return 0
		}
		name += " " + args[n]
	}
	return n
}

// runsOthers reports whether a command is known to run one given in its arguments.
func runsOthers(args []string) bool {
	name := programName(args[0])
	for i := 1; ; i++ {
		if wrappers[name] || hasOption(args[i:], runnerOptions[name]) {
			return true
		}
		if i == len(args) || !hasSubcommands[name] {
			return false
		}
		name += " " + args[i]
	}
}

// hasOption also finds a long option that is shortened or has "=value", and a
// one-letter option in a cluster.
func hasOption(args []string, options string) bool {
	for option := range strings.FieldsSeq(options) {
		for _, arg := range args {
			arg, _, _ = strings.Cut(arg, "=")
			long := strings.HasPrefix(arg, "--")
			switch {
			case arg == option, arg == "-"+option,
				long && len(arg) > 2 && strings.HasPrefix(option, arg),
				!long && len(option) == 2 && strings.HasPrefix(arg, "-") && strings.Contains(arg, option[1:]):
				return true
			}
		}
	}
	return false
}

// programName gives "python" for /usr/bin/Python3.12 and for python.exe.
func programName(program string) string {
	name := strings.TrimSuffix(strings.ToLower(path.Base(strings.ReplaceAll(program, `\`, "/"))), ".exe")
	if bare := strings.TrimRight(name, "0123456789.-"); bare != "" {
		return bare
	}
	return name
}

func isOperand(arg string) bool { return arg != "" && arg[0] != '-' && arg[0] != '+' }

// isStream reports whether a script's name is really a pipe, as /dev/stdin is.
func isStream(script string) bool {
	script = "/" + path.Clean(script)
	return strings.Contains(script, "/dev/") || strings.Contains(script, "/proc/") || path.Base(script) == "stdin"
}

var (
	plainSedOption = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^-[nEr]*i?$`) })
	plainSedScript = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^([0-9$,]*[pdq]|[0-9$,]*s/[^/\\\[\n]*/[^/\\\n]*/[gip0-9]*)$`)
	})
)

// isPlainSed accepts only printing, deleting and replacing, since a sed script
// can also run commands.
func isPlainSed(args []string) bool {
	args = slices.DeleteFunc(slices.Clone(args), plainSedOption().MatchString)
	return len(args) > 0 && plainSedScript().MatchString(args[0]) &&
		!slices.ContainsFunc(args, func(arg string) bool { return !isOperand(arg) })
}
