package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

type systemd struct{ home, unit string }

const unitFile = `# Written by "ohmo gateway install". To change it, use "systemctl --user edit".
[Unit]
Description=ohmo gateway
# The network or the database may be away for any length of time.
StartLimitIntervalSec=0

[Service]
ExecStart=%s
Environment=%s
StandardOutput=append:%s
StandardError=inherit
Restart=on-failure
RestartSec=5
# Only the gateway is told to stop, so that the commands it runs can finish.
KillMode=mixed
TimeoutStopSec=%d
# One of those commands running out of memory must not end the gateway.
OOMPolicy=continue

[Install]
WantedBy=default.target
`

func (systemd) Manager() string { return "systemd" }

func (s systemd) File() string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(s.home, ".config")), "systemd", "user", s.unit)
}

func unitFor(j Job) string {
	literal := strings.NewReplacer("%", "%%").Replace
	quote := func(word string) string {
		return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(literal(word)) + `"`
	}
	// Variables are expanded in the arguments, and not in the program's path.
	words := []string{quote(j.Command[0])}
	for _, word := range j.Command[1:] {
		words = append(words, quote(strings.ReplaceAll(word, "$", "$$")))
	}
	return fmt.Sprintf(unitFile, strings.Join(words, " "), quote("PATH="+j.Path), literal(j.Log), stopSeconds)
}

func systemctl(ctx context.Context, args ...string) error {
	_, err := run(ctx, "systemctl", append([]string{"--user"}, args...)...)
	return err
}

func (s systemd) Install(ctx context.Context, j Job) error {
	if err := j.check(); err != nil {
		return err
	}
	if strings.ContainsAny(j.Command[0], `"'\`) {
		return fmt.Errorf("systemd runs no program with a quote or a backslash in its path; move %s", j.Command[0])
	}
	if err := systemctl(ctx, "daemon-reload"); err != nil {
		return fmt.Errorf("%w\nsystemd is not running for this user. Log in as the user, not through su or sudo; or use `ohmo gateway start`", err)
	}
	if err := write(s.File(), unitFor(j)); err != nil {
		return err
	}
	// Enabling reloads the definitions.
	return systemctl(ctx, "enable", s.unit)
}

func (s systemd) Uninstall(ctx context.Context) error {
	disabled := systemctl(ctx, "disable", s.unit)
	if err := os.Remove(s.File()); err != nil {
		return errors.Join(disabled, err)
	}
	if err := cmp.Or(disabled, systemctl(ctx, "daemon-reload")); err != nil {
		return fmt.Errorf("%s is removed, but %w", s.File(), err)
	}
	return nil
}

// Start restarts, since a plain start waits out the pause after a failure.
func (s systemd) Start(ctx context.Context) error { return systemctl(ctx, "restart", s.unit) }

func (s systemd) Stop(ctx context.Context) error { return systemctl(ctx, "stop", s.unit) }

func (s systemd) Exited(ctx context.Context) bool {
	state, err := run(ctx, "systemctl", "--user", "show", "--property=SubState", "--value", s.unit)
	return err == nil && (state == "failed" || state == "dead" || strings.HasPrefix(state, "auto-restart"))
}

func (systemd) Caveat(ctx context.Context) string {
	if lingers, _ := run(ctx, "loginctl", "show-user", strconv.Itoa(os.Getuid()), "--property=Linger", "--value"); lingers == "yes" {
		return ""
	}
	return "It runs only while you are logged in. To have it run from boot and after you log out, run `loginctl enable-linger`, with sudo and your user name if need be."
}
