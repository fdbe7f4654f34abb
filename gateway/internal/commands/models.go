package commands

import (
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

// models implements [common.Models]. A choice is stored with the sender.
type models struct{ agentScope }

func (m models) Endpoint() (settings.Endpoint, error) {
	return m.agents.Endpoint(m.Sender, m.Conversation.Persona)
}

func (m models) Measure(entries []harness.Entry) (harness.Size, int, error) {
	agent, err := m.agents.For(m.Conversation, m.Sender, m.folders)
	if err != nil {
		return harness.Size{}, 0, m.Refuse(err)
	}
	return agent.Measure(m.Tx.Context(), entries), agent.Model.Info().Window, nil
}

func (m models) SetModel(name string) error {
	if err := m.agents.CheckChoice(m.Conversation.Persona, false); err != nil {
		return m.Refuse(err)
	}
	if name != "" {
		current, err := m.Endpoint()
		if err != nil {
			return m.Refuse(err)
		}
		m.Sender.Choice.Profile = current.Profile // A model's name means nothing to another profile.
	}
	m.Sender.Choice.Model = name
	return m.Tx.SavePerson(&m.Sender)
}

func (m models) SetProfile(name string) error {
	if err := m.agents.CheckChoice(m.Conversation.Persona, false); err != nil {
		return m.Refuse(err)
	}
	e, err := m.agents.Named(name)
	if name != "" && err != nil {
		return m.Refuse(err)
	}
	m.Sender.Choice.Profile, m.Sender.Choice.Model = e.Profile, ""
	return m.Tx.SavePerson(&m.Sender)
}

func (m models) SetEffort(level string) error {
	if err := m.agents.CheckChoice(m.Conversation.Persona, true); err != nil {
		return m.Refuse(err)
	}
	m.Sender.Choice.Effort = level
	return m.Tx.SavePerson(&m.Sender)
}
