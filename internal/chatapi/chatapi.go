// Package chatapi declares the JSON of the local chat's routes, for the gateway that
// serves them and the terminal that calls them. docs/api.md promises these forms.
package chatapi

import (
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/text/chatmd"
)

// Path is where the routes are mounted.
const Path = "/api/v1/chat"

// Update is a page of the chat, or of what has changed since a revision.
type Update struct {
	Activity
	Status
	Revision int64  `json:"revision"`
	Lines    []Line `json:"lines"`
	// Earlier is set if there are lines before this page, and is the "before" that gives them.
	Earlier int64 `json:"earlier,omitempty"`
}

// Activity is what the owner's conversation is doing.
type Activity struct {
	// State is "idle", "running", "parked" or "asleep".
	State string `json:"state"`
	// Busy means that more is about to come: a turn or a task is running, or a message is on its way.
	Busy bool `json:"busy"`
	// Tasks describes those that run in the background.
	Tasks []string `json:"tasks,omitempty"`
}

// Status is what a status line shows of that conversation.
type Status struct {
	Model string `json:"model"`
	// NoModel says what to do if there is no model.
	NoModel  string    `json:"no_model,omitempty"`
	Mode     string    `json:"mode"`
	Dir      string    `json:"dir"`
	Cost     string    `json:"cost"`
	Tokens   int       `json:"tokens"`
	Window   int       `json:"window"`
	Commands []Command `json:"commands"`
	// Ending is how the last turn ended, unless one is under way.
	Ending harness.Ending `json:"ending,omitempty"`
}

// Command is a slash command, without its slash.
type Command struct {
	Name        string `json:"name"`
	Usage       string `json:"usage"`
	Description string `json:"description"`
}

// Line is a message of the chat. The database stores it in this form too.
type Line struct {
	ID       int64 `json:"id"`
	Revision int64 `json:"revision"`
	// From is "user", "agent" or "tool". The agent's text is Markdown, and a tool's is the output of its Call.
	From    string              `json:"from"`
	Text    string              `json:"text"`
	Buttons [][]channels.Button `json:"buttons,omitempty"`
	Files   []File              `json:"files,omitempty"`
	Call    *Call               `json:"call,omitempty"`
	At      time.Time           `json:"at,omitzero"`
	// A Preview is a draft or a progress line. Silent lines are not the answer.
	Preview bool `json:"preview,omitempty"`
	Silent  bool `json:"silent,omitempty"`
	Deleted bool `json:"deleted,omitempty"`
	// Seq is set on a user's line, to the length that the transcript had then, plus one.
	Seq int64 `json:"seq,omitempty"`
	// Clipped means that Text is only the start of a tool's output. It is not stored.
	Clipped bool `json:"clipped,omitempty"`
	// Tree is the agent's Markdown, parsed for a client that asks for it. It is not stored.
	Tree []chatmd.Node `json:"tree,omitempty"`
}

// File is a file of a line.
type File struct {
	// ID is empty if the file is no longer kept.
	ID    string `json:"id"`
	Name  string `json:"name"`
	Voice bool   `json:"voice,omitempty"`
}

// Call is a tool's call. The outbox stores it in this form too.
type Call struct {
	// Key is the same in the messages of its start and of its result.
	Key string `json:"key"`
	// Turn is the number of its turn's first entry.
	Turn    int64  `json:"turn,omitempty"`
	Title   string `json:"title"`
	Running bool   `json:"running,omitempty"`
	Failed  bool   `json:"failed,omitempty"`
}

// Post is a message from the owner. A repeat with the same ID is taken once.
type Post struct {
	ID    string   `json:"id"`
	Text  string   `json:"text"`
	Files []Upload `json:"files,omitempty"`
	// Timezone and Language are learnt at first contact.
	Timezone string `json:"timezone,omitempty"`
	Language string `json:"language,omitempty"`
}

// Upload is a file of a post. Clients send its content as "data", in base64. The gateway
// writes that to disk as it arrives, and decodes the post with the file's ID in its place.
type Upload struct {
	Name string `json:"name"`
	ID   string `json:"data"`
	// Voice marks a voice note, which is transcribed.
	Voice bool `json:"voice,omitempty"`
}

// Click is a press of a button.
type Click struct {
	Data string `json:"data"`
}

// Toast is the answer to a click, in a few words of plain text.
type Toast struct {
	Text string `json:"text"`
}

// Choices is what /model and /resume can be given.
type Choices struct {
	Models   []string  `json:"models"`
	Sessions []Session `json:"sessions"`
}

// Session is an earlier conversation. Its time is in the owner's zone.
type Session struct {
	Number int64     `json:"number"`
	Title  string    `json:"title"`
	Ended  time.Time `json:"ended"`
}
