package shell

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// reader is the options with which a program only reads, in GNU's version and
// BSD's. None of them takes a file, follows links in a tree or waits for ever.
type reader struct {
	// flags and valued are one-letter options, without and with a value.
	flags, valued string
	// long holds whole options. One that ends in "=" takes a value in that form.
	long string
	// recursive holds the letters with which it enters folders, or "*" for always.
	recursive string
	// searches means that the first operand may be a pattern.
	searches bool
}

const digits = "0123456789"

var readers = map[string]reader{
	"pwd":    {flags: "LP"},
	"whoami": {},
	"date":   {flags: "uR", long: "--utc --iso-8601 --iso-8601= --rfc-3339= --date="},
	"uname":  {flags: "amnprsv"},
	"which":  {flags: "a"},
	"df":     {flags: "hHikPT"},
	"ls":     {flags: "1aAdFhilnprRsStG", long: "--all --almost-all --color --color= --group-directories-first --sort= --time-style=", recursive: "R"},
	"du":     {flags: "achksmx", valued: "d", long: "--max-depth=", recursive: "*"},
	"stat":   {flags: "L", valued: "c", long: "--format="},
	"cat":    {flags: "AbeEnstTv"},
	"head":   {flags: "qv" + digits, valued: "cn", long: "--lines= --bytes="},
	"tail":   {flags: "qv" + digits, valued: "cn", long: "--lines= --bytes="},
	"wc":     {flags: "clLmw"},
	"cut":    {flags: "s", valued: "bcdf"},
	"sort":   {flags: "bdfghnrsuV", valued: "kt"},
	"uniq":   {flags: "cdiu"},
	"grep": {
		flags: "abcEFhHiIlLnoPqrsvwx", valued: "ABCem", recursive: "r", searches: true,
		long: "--color --color= --include= --exclude= --exclude-dir= --ignore-case --line-number --count --files-with-matches",
	},
	"rg": {
		flags: "cFHiIlnNoqsSuUvwx", valued: "ABCegmtT", recursive: "*", searches: true,
		long: "--color= --glob= --type= --files --hidden --no-heading --no-ignore --ignore-case --line-number --count --files-with-matches",
	},
}

// operands returns the arguments that are neither options nor their values, and
// the one-letter options. It reports false at an option that is not listed.
func (r reader) operands(args []string) (operands []string, letters string, ok bool) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch {
		case arg == "--":
			return append(operands, args[i+1:]...), letters, true
		case strings.HasPrefix(arg, "--"):
			if name, _, hasValue := strings.Cut(arg, "="); hasValue {
				arg = name + "="
			}
			if !slices.Contains(strings.Fields(r.long), arg) {
				return nil, "", false
			}
		case len(arg) > 1 && arg[0] == '-':
			rest := strings.TrimLeft(arg[1:], r.flags)
			letters += arg[1 : len(arg)-len(rest)]
			if rest != "" && !strings.Contains(r.valued, rest[:1]) {
				return nil, "", false
			}
			// A program that took no value here must not find an option in its place.
			if len(rest) == 1 {
				if i++; i == len(args) || strings.HasPrefix(args[i], "-") {
					return nil, "", false
				}
			}
		default:
			operands = append(operands, arg)
		}
	}
	return operands, letters, true
}

// Reading is all that a read-only line may open. Paths are as written.
type Reading struct {
	// Cd is the folder that the line first moves to, if any.
	Cd string
	// Files are the arguments, any of which may name a file.
	Files []string
	// Trees are read with all that is in them, but not through links.
	Trees []string
	Git   GitUse
	// ShowsContent is false if it shows only the names, sizes and times of files.
	ShowsContent bool
}

// Reads reports whether a line does nothing but read. What git does also depends
// on the repository, which the caller must judge.
func Reads(line, home string) (Reading, bool) {
	cd, commands := Plain(line, home)
	r := Reading{Cd: cd}
	for _, args := range commands {
		if !r.add(args[0], args[1:]) {
			return Reading{}, false
		}
		if args[0] != "echo" {
			r.Files = append(r.Files, args[1:]...)
		}
		r.ShowsContent = r.ShowsContent || r.Git > GitNames || !showsOnlyNames[args[0]]
	}
	return r, len(commands) > 0
}

var showsOnlyNames = setOf(`pwd, whoami, date, echo, uname, which, df, ls, du, stat, wc, find, git`)

var printedLines = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d+(,(\d+|\$))?p$`) })

func (r *Reading) add(program string, args []string) bool {
	switch program {
	case "git":
		use := gitUse(args)
		r.Git = max(r.Git, use)
		return use != NoGit
	case "echo":
		return true
	case "date":
		// An operand that is no format sets the clock.
		if slices.ContainsFunc(args, isOperand) {
			return false
		}
	case "find":
		return r.addFind(args)
	case "sed":
		return len(args) > 1 && args[0] == "-n" && printedLines().MatchString(args[1]) && allOperands(args[2:])
	}
	options, known := readers[program]
	operands, letters, ok := options.operands(args)
	// The second operand of uniq is written, and BSD's takes "-c" for one after the first.
	if !known || !ok || program == "uniq" && len(operands) > 0 {
		return false
	}
	if options.recursive == "*" || strings.ContainsAny(letters, options.recursive) {
		if r.Trees = append(r.Trees, operands...); len(operands) == 0 || options.searches && len(operands) == 1 {
			r.Trees = append(r.Trees, ".")
		}
	}
	return true
}

func allOperands(args []string) bool {
	return !slices.ContainsFunc(args, func(arg string) bool { return !isOperand(arg) })
}

var (
	findWords  = setOf(`(, ), !, -a, -and, -o, -or, -not, -empty, -print, -print0, -prune`)
	findValued = setOf(`-name, -iname, -path, -ipath, -type, -size, -mtime, -mmin, -maxdepth, -mindepth`)
)

func (r *Reading) addFind(args []string) bool {
	n := 0
	for n < len(args) && isOperand(args[n]) && !findWords[args[n]] {
		n++
	}
	if r.Trees = append(r.Trees, args[:n]...); n == 0 {
		r.Trees = append(r.Trees, ".")
	}
	for ; n < len(args); n++ {
		if findValued[args[n]] {
			n++
		} else if !findWords[args[n]] {
			return false
		}
	}
	return true
}
