package config

import (
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
)

const heartbeatFile = "heartbeat.md"

// HeartbeatConfig says when heartbeat.md is looked at.
type HeartbeatConfig struct {
	Every time.Duration
	quiet quietHours
}

// Quiet reports whether a local time is within the quiet hours.
func (h HeartbeatConfig) Quiet(t time.Time) bool {
	from, to, now := h.quiet.from, h.quiet.to, t.Hour()*60+t.Minute()
	if from <= to {
		return from <= now && now < to
	}
	return from <= now || now < to
}

// quietHours counts minutes from midnight.
type quietHours struct{ from, to int }

func (q *quietHours) UnmarshalText(text []byte) error {
	first, second, _ := strings.Cut(strings.ReplaceAll(string(text), "–", "-"), "-")
	from, fromErr := time.Parse("15:04", strings.TrimSpace(first))
	to, toErr := time.Parse("15:04", strings.TrimSpace(second))
	if fromErr != nil || toErr != nil {
		return errors.New(`must be two times of day, such as "22:00-08:00"`)
	}
	*q = quietHours{from.Hour()*60 + from.Minute(), to.Hour()*60 + to.Minute()}
	return nil
}

type interval time.Duration

func (i *interval) UnmarshalText(text []byte) error {
	d, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(string(text), " ", "")))
	if err != nil || d < time.Minute {
		return errors.New(`must be a minute or more, such as "30m" or "2h"`)
	}
	*i = interval(d)
	return nil
}

var notAnInstruction = regexp.MustCompile(`(?m)(?s:<!--.*?-->)|^#.*$|^\s*[-*]\s*(\[ ?\])?\s*$`)

// Heartbeat returns heartbeat.md, or "" if it is missing or holds only headings and comments.
func (w Workspace) Heartbeat() (string, error) {
	text, err := readText(w.path(heartbeatFile))
	if strings.TrimSpace(notAnInstruction.ReplaceAllString(text, "")) == "" {
		return "", err
	}
	return text, nil
}

// HasHeartbeat reports whether heartbeat.md has instructions, or cannot be read.
func (w Workspace) HasHeartbeat() bool {
	text, err := w.Heartbeat()
	return text != "" || err != nil
}

// Trigger is a job that an HTTP request starts.
type Trigger struct {
	// Token is the bearer token of `/hooks/NAME`, with at least 16 characters.
	Token string `json:"token"`
	// Prompt is what the agent is to do. With none, the owner's schedule of that name runs.
	Prompt string `json:"prompt"`
}

const minTriggerToken = 16

func checkTriggers(file *jsonfile.File, triggers map[string]Trigger) error {
	for name, t := range triggers {
		if len(t.Token) < minTriggerToken {
			return file.Errorf(jsonfile.Key{"triggers", name}, "needs a token of at least %d characters", minTriggerToken)
		}
	}
	return nil
}
