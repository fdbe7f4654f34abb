package tui

import (
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/ohmo-dev/ohmo/cmd/internal/tui/backend"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

const (
	// batchWindow is how long events are collected for one frame.
	batchWindow     = 30 * time.Millisecond
	spinnerInterval = 100 * time.Millisecond
)

type model struct {
	conversation  backend.Conversation
	name          string
	width, height int
	dark          bool
	status        backend.Status

	transcript transcript
	unfolded   bool
	// page is the height that the transcript last had.
	page int

	editor      editor
	vim         vim
	history     history
	completion  completion
	picker      *picker
	dialog      *dialog
	latestTimer idleTimer
	showingHelp bool
	// confirmingExit is set by a first Ctrl+C, until the next key.
	confirmingExit bool

	busySince time.Time
	ticking   bool
	frame     int
}

type (
	// eventBatch is a frame's worth of events.
	eventBatch struct {
		events []backend.Event
		over   bool
	}
	tick struct{}
)

func newModel(p backend.Conversation, o Options) *model {
	return &model{
		conversation: p, name: o.Name, width: 80, height: 24, dark: true,
		transcript: transcript{markdown: o.Markdown}, history: loadHistory(o.HistoryFile),
	}
}

func (m *model) Init() tea.Cmd { return tea.Batch(tea.RequestBackgroundColor, m.listen()) }

func (m *model) listen() tea.Cmd {
	events := m.conversation.Events()
	return func() tea.Msg {
		var n eventBatch
		var enough <-chan time.Time
		for {
			select {
			case e, open := <-events:
				if n.over = !open; n.over {
					return n
				}
				if n.events = append(n.events, e); enough == nil {
					enough = time.After(batchWindow)
				}
			case <-enough:
				return n
			}
		}
	}
}

func (m *model) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := message.(type) {
	case tea.WindowSizeMsg:
		if msg.Width > 0 && msg.Height > 0 {
			m.width, m.height = msg.Width, msg.Height
		}
	case tea.BackgroundColorMsg:
		m.dark = msg.IsDark()
	case eventBatch:
		if msg.over {
			return m, tea.Quit
		}
		for _, e := range msg.events {
			m.apply(e)
		}
		cmd = tea.Batch(m.syncDialog(), m.spin(), m.listen())
	case tick:
		m.ticking, m.frame = false, m.frame+1
		cmd = m.spin()
	case idleTimer:
		if d := m.dialog; d != nil && msg >= d.firstTimer {
			d.seen, d.armed = true, d.armed || msg == m.latestTimer
		}
	case files:
		if c := &m.completion; strings.HasPrefix(c.word, "@") {
			c.files = msg
			c.filter(msg, c.word[1:], false)
		}
	case tea.MouseWheelMsg:
		m.scroll(map[tea.MouseButton]int{tea.MouseWheelUp: -3, tea.MouseWheelDown: 3}[msg.Button])
	case tea.PasteMsg:
		if m.picker != nil {
			m.picker.edit("", msg.Content)
			break
		}
		m.editor.paste(msg.Content)
		cmd = tea.Batch(m.disarm(), m.complete())
	case tea.KeyPressMsg:
		cmd = tea.Batch(m.key(msg.String(), msg.Text), m.complete())
	}
	return m, cmd
}

func (m *model) apply(e backend.Event) {
	switch {
	case e.Clear:
		m.transcript.clear()
	case e.Earlier != nil:
		m.transcript.prepend(*e.Earlier, m.page)
	case e.Item != nil:
		if m.transcript.put(*e.Item) && e.Item.Kind == backend.User && m.history.back == 0 {
			m.history.add(e.Item.Text)
		}
	case e.Picker != nil:
		m.picker = newPicker(*e.Picker)
	case e.Status != nil:
		if e.Status.Busy && !m.status.Busy {
			m.busySince = time.Now()
		}
		if m.status = *e.Status; !m.status.Vim {
			m.vim = vim{}
		}
	}
}

// spin keeps the spinner turning, and lets an idle screen sleep.
func (m *model) spin() tea.Cmd {
	if m.ticking || !m.status.Busy || m.dialog != nil {
		return nil
	}
	m.ticking = true
	return tea.Tick(spinnerInterval, func(time.Time) tea.Msg { return tick{} })
}

func (m *model) scroll(lines int) {
	if d := m.dialog; d != nil && d.page < len(d.body) {
		d.offset = max(0, min(d.offset+lines, len(d.body)-d.page))
		return
	}
	if m.transcript.scroll(lines, m.page); lines < 0 {
		m.loadEarlier()
	}
}

// loadEarlier asks for more history if the first item is on screen.
func (m *model) loadEarlier() {
	if pager, ok := m.conversation.(backend.Pager); ok && m.transcript.first(m.page).entry == 0 {
		pager.LoadEarlier()
	}
}

func (m *model) submit() {
	text := strings.TrimSpace(m.editor.expand(m.editor.text))
	if text == "" {
		return
	}
	m.history.add(text)
	if err := m.history.save(text); err != nil {
		m.history.file = ""
		m.transcript.put(backend.Item{Kind: backend.Notice, Failed: true, Text: md.Text("The input history is not being saved: " + err.Error())})
	}
	m.editor, m.vim, m.history.back, m.transcript.top = editor{killed: m.editor.killed}, vim{}, 0, nil
	m.conversation.Send(text)
}
