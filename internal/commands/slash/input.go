package slash

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// Input is one use of a command, with the language to answer in.
type Input struct {
	lang.Lang
	Command Command
	// Args is all that follows the name. Verb is its first word in lower case, and Rest what follows that.
	Args, Verb, Rest string
	// ShowPicker is nil where there is no screen to pick on.
	ShowPicker func(Picker)
}

// NewInput splits a command's arguments.
func NewInput(l lang.Lang, c Command, args string) Input {
	verb, rest := CutWord(args)
	return Input{Lang: l, Command: c, Args: args, Verb: strings.ToLower(verb), Rest: rest}
}

// Refusal says in Markdown why a command was not carried out. Chat shows it as an
// ordinary reply, and `oh -p` also exits with 1.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Refuse turns an error that the user can fix into a [Refusal]. It returns nil for nil.
func (in Input) Refuse(err error) error {
	if err == nil {
		return nil
	}
	return Refusal(md.Lines(in.Explain(err)))
}

// Misuse refuses arguments that the command does not take.
func (in Input) Misuse() error {
	return Refusal(in.T("Correct usage: %s", md.Code(strings.TrimSpace("/"+in.Command.Name+" "+in.Command.Usage))))
}

// Busy refuses a command that cannot run during a turn.
func (in Input) Busy() error { return Refusal(in.T("Let me finish first, or send /stop.")) }

// Number reads the arguments as a positive number, which is unset if there are none.
func (in Input) Number(unset int) (n int, ok bool) {
	n, err := strconv.Atoi(cmp.Or(strings.TrimPrefix(in.Args, "#"), strconv.Itoa(unset)))
	return n, err == nil && n > 0
}

// Choice is a button, or a row of a picker.
type Choice struct{ Label, Detail, Value string }

// Choices makes a choice of each value.
func Choices(values ...string) (choices []Choice) {
	for _, value := range values {
		choices = append(choices, Choice{Value: value})
	}
	return choices
}

// Picker is a list to choose from, such as the models or the sessions.
type Picker struct {
	Title   string
	Choices []Choice
	// Current is the value of the choice in force, if any.
	Current string
}

// Pick shows a picker whose choice runs the command again, with that value as its arguments.
// It reports false, so that the caller answers in text, if there is no screen, nothing
// to pick, or an argument such as "list".
func (in Input) Pick(title, current string, choices []Choice) bool {
	if in.ShowPicker == nil || in.Args != "" || len(choices) == 0 {
		return false
	}
	command := "/" + in.Command.Name + " "
	picker := Picker{Title: title, Current: command + current}
	for _, c := range choices {
		picker.Choices = append(picker.Choices, Choice{cmp.Or(c.Label, c.Value), c.Detail, command + c.Value})
	}
	in.ShowPicker(picker)
	return true
}
