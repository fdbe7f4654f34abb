package harness

import (
	"crypto/rand"
	"encoding/json"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/tool"
)

// Entry is one record of a transcript. Its JSON form is stored, and stays readable.
type Entry struct {
	Kind Kind   `json:"kind"`
	Text string `json:"text,omitempty"`
	// Outside marks text that the conversation's user did not write.
	Outside bool `json:"outside,omitempty"`
	// FromFiles marks text that may hold what is in the user's files.
	FromFiles bool `json:"from_files,omitempty"`
	// Ending is set on the last entry of a turn, and only there.
	Ending Ending `json:"ending,omitempty"`

	// Preface goes to the model ahead of a user's text: the time, the sender,
	// a quoted message. Storing it keeps later requests byte-identical.
	Preface string `json:"preface,omitempty"`
	// Message names the chat message behind a user's entry, as the program that receives messages chooses.
	Message string `json:"message,omitempty"`
	// From is set on a user's entry that no person wrote: to "task", "schedule" or "trigger".
	From string `json:"from,omitempty"`
	// Origin is set on a task's report. It names the turn that started the task, as the program that runs tasks chooses.
	Origin string `json:"origin,omitempty"`
	// Expanded marks the text of a slash command, which its user did not write.
	Expanded bool `json:"expanded,omitempty"`
	// Listed is set on a slash command that names the tools which it wants.
	Listed *ToolList `json:"listed,omitempty"`
	// Images are the paths of the pictures that go with a user's text or a result.
	Images []string `json:"images,omitempty"`

	// These belong to an assistant's entry. Profile is that of the model which
	// wrote it, and Direct marks calls that the user made: see [DirectCall].
	Profile string        `json:"profile,omitempty"`
	Calls   []model.Call  `json:"calls,omitempty"`
	Opaque  *model.Opaque `json:"opaque,omitempty"`
	Usage   model.Usage   `json:"usage,omitzero"`
	Direct  bool          `json:"direct,omitempty"`
	// Prelude marks direct calls that prepare the model's answer, and do not replace it.
	Prelude bool `json:"prelude,omitempty"`

	// CallID ties a start or a result to its call.
	CallID  string  `json:"call_id,omitempty"`
	Outcome Outcome `json:"outcome,omitempty"`
	// Summary is that of a result's action, if it ran. It is for display, and is not stored.
	Summary string `json:"-"`
	// Files are those that a result gives to the user.
	Files []string `json:"files,omitempty"`
	// Subject identifies what a started call acts on, to recognise a repeat.
	Subject string `json:"subject,omitempty"`

	// Basis is what let a started call run.
	Basis Basis `json:"basis,omitempty"`
	// Edit is set on the result of a change to a file.
	Edit *Edit `json:"edit,omitempty"`
	// Receipt is the action's [tool.Action.Receipt], on its start and on its result.
	Receipt json.RawMessage `json:"receipt,omitempty"`
	// Hosts are those that a result's call reached, as far as is known.
	Hosts []string `json:"hosts,omitempty"`
	// Switch is what a result changes of the conversation.
	Switch *tool.Switch `json:"switch,omitempty"`
	// Pause is set on a [QuestionEntry].
	Pause *tool.Pause `json:"pause,omitempty"`
	// Args and Permission are what hooks made of a call.
	Args       string         `json:"args,omitempty"`
	Permission HookPermission `json:"permission,omitempty"`

	// Mark is set on the entries that change how earlier ones are shown.
	Mark *Mark `json:"mark,omitempty"`
}

// Mark says what an entry does to those before it, which stay stored as they are.
type Mark struct {
	// Keep counts the entries just before the mark that it leaves alone.
	Keep int  `json:"keep,omitempty"`
	Part Part `json:"part,omitempty"`
	// Clip is how many bytes of each text remain.
	Clip int `json:"clip,omitempty"`
	// Spare is the size up to which a result is not cleared.
	Spare int `json:"spare,omitempty"`
	// These go with a summary: the request that was under way, the subjects of the
	// calls whose outcome is unknown, and the tools that have been added.
	Tools  []string `json:"tools,omitempty"`
	Task   string   `json:"task,omitempty"`
	Doubts []string `json:"doubts,omitempty"`
}

// Part is what a [SetAsideEntry] keeps from the model.
type Part string

// The parts that can be set aside.
const (
	// ToolWork is the results, long arguments and pictures.
	ToolWork Part = "tool_work"
	// LongTexts is what exceeds the mark's Clip, in messages too.
	LongTexts Part = "long_texts"
	Pictures  Part = "pictures"
	Reasoning Part = "reasoning"
	// OldPictures is pictures that have been sent for long enough.
	OldPictures Part = "old_pictures"
	// OneEntry is the last entry before those that are kept.
	OneEntry Part = "entry"
)

// Kind is the type of an entry.
type Kind string

// The kinds of entry.
const (
	UserEntry      Kind = "user"
	AssistantEntry Kind = "assistant"
	// StartEntry is stored before a call that changes something runs. Its text
	// is the action's summary.
	StartEntry  Kind = "start"
	ResultEntry Kind = "result"
	// QuestionEntry records that a started call waits for the user's answer. The model does not see it.
	QuestionEntry Kind = "question"
	// SetAsideEntry keeps a [Part] of earlier entries from the model, which has
	// refused it or has no room for it. Its text, if any, tells the user so.
	SetAsideEntry Kind = "set_aside"
	// SummaryEntry stands for all before it, but for those that its mark keeps.
	SummaryEntry Kind = "summary"
	// CompactEntry is a turn that asks for a summary. Its text says what to dwell on.
	CompactEntry Kind = "compact"
	// HookEntry records that hooks have seen a call or, with no call id, the
	// messages before it. Its text is what they add for the model.
	HookEntry Kind = "hook"
	// NoteEntry tells the user something in passing. The model does not see it.
	NoteEntry Kind = "note"
	// NoticeEntry ends a turn with words that are not the model's.
	NoticeEntry Kind = "notice"
)

// Outcome is how a call ended.
type Outcome string

// The outcomes of a call.
const (
	Succeeded Outcome = "succeeded"
	Failed    Outcome = "failed"
	// NotRun calls were invalid, refused or overtaken.
	NotRun Outcome = "not_run"
	// Unknown calls were started and never heard of again.
	Unknown Outcome = "unknown"
)

// Ending is why a turn ended.
type Ending string

// The endings of a turn.
const (
	Answered Ending = "answered"
	// CutShort is an answer that the provider ended early.
	CutShort Ending = "cut_short"
	// RanDirectly ends the turn of a [DirectCall]. Its text is the call's result.
	RanDirectly Ending = "ran_directly"
	// Compacted ends the turn of a [CompactEntry].
	Compacted Ending = "compacted"
	// Posted is a turn of one notice: something that the chat was told from elsewhere.
	Posted      Ending = "posted"
	ModelFailed Ending = "model_failed"
	// GaveUp is the end of a turn that went on too long, or in circles.
	GaveUp Ending = "gave_up"
	// Interrupted turns were ended from outside: see [Interrupt].
	Interrupted Ending = "interrupted"
)

// DirectCall returns the entry for a call that the user makes in the model's
// place. It passes the same gate, and the turn ends with its result.
func DirectCall(name, args string) Entry {
	return Entry{Kind: AssistantEntry, Direct: true, Calls: []model.Call{{ID: newCallID(), Name: name, Args: args}}}
}

// Prelude returns the entry for calls of the user's own whose results the model
// then answers, such as the shell lines within a slash command.
func Prelude(calls ...model.Call) Entry {
	return Entry{Kind: AssistantEntry, Direct: true, Prelude: true, Calls: history{}.withUniqueIDs(calls)}
}

// Interrupt returns the entries that end the last turn of transcript at once: a
// result for every open call, then the unanswered messages, then a notice.
func Interrupt(transcript, unanswered []Entry, text string) []Entry {
	var closing []Entry
	for _, call := range history(transcript).openCalls() {
		if call.started {
			closing = append(closing, unknownResult(call.Call))
		} else {
			closing = append(closing, result(call.Call, NotRun, "Not run: the turn was ended first."))
		}
	}
	return append(append(closing, unanswered...), notice(Interrupted, text))
}

func notice(ending Ending, text string) Entry {
	return Entry{Kind: NoticeEntry, Ending: ending, Text: text}
}

func result(call model.Call, outcome Outcome, text string) Entry {
	return Entry{Kind: ResultEntry, CallID: call.ID, Outcome: outcome, Text: text}
}

func unknownResult(call model.Call) Entry {
	return result(call, Unknown, "Outcome unknown: this call was started, then interrupted. It may have run fully, "+
		"in part or not at all, and it was not run again. Check its effects before repeating it, and tell the user.")
}

func newCallID() string { return "call_" + rand.Text()[:20] }

// changeMark edits a copy, since entries share their marks with the transcript.
func (e *Entry) changeMark(change func(*Mark)) {
	mark := *e.Mark
	change(&mark)
	e.Mark = &mark
}
