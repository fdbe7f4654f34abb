// Package service has the user's service manager, systemd or launchd, run a gateway.
package service

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
	"github.com/ohmo-dev/ohmo/internal/files/paths"
)

// stopSeconds is how long a manager waits for the drain, which takes up to ten.
const stopSeconds = 30

// Service is the service of one workspace, which need not be installed.
type Service interface {
	// Manager is "systemd" or "launchd".
	Manager() string
	// File is the service's definition.
	File() string
	// Install writes the definition, and has the service start at each login.
	Install(context.Context, Job) error
	// Uninstall undoes Install, for a service that has been stopped.
	Uninstall(context.Context) error
	Start(context.Context) error
	// Stop returns once the process has ended. It is no error if there was none.
	Stop(context.Context) error
	// Exited reports whether the process has ended since Start.
	Exited(context.Context) bool
	// Caveat says when the service will not be running, or is empty.
	Caveat(context.Context) string
}

// Job is what a service runs. Others may read it, so it holds no secret.
type Job struct {
	Command []string
	// Path is the value of PATH, and Log the file for both output streams.
	Path, Log string
}

func (j Job) check() error {
	for _, text := range slices.Concat(j.Command, []string{j.Path, j.Log}) {
		if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
			return fmt.Errorf("a service file cannot hold %q; use folders with plain names, on PATH too", text)
		}
	}
	return nil
}

// Available returns a workspace's service under this machine's manager.
func Available(workspace string) (Service, error) {
	services, err := candidates(workspace)
	if err != nil {
		return nil, err
	}
	for _, program := range []string{"launchctl", "systemctl"} {
		if _, err := exec.LookPath(program); err == nil {
			return services[program], nil
		}
	}
	return nil, errors.New("this machine has neither systemd nor launchd; use `ohmo gateway start`, or have your own supervisor run `ohmo gateway run`")
}

// Installed returns a workspace's service, or nil if it has none. It runs no program.
func Installed(workspace string) Service {
	services, _ := candidates(workspace) // With no home, there is no service.
	for _, s := range services {
		if _, err := os.Stat(s.File()); err == nil {
			return s
		}
	}
	return nil
}

// candidates maps the program that controls each kind of service to that service.
func candidates(workspace string) (map[string]Service, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	var suffix string
	if workspace = paths.Real(workspace); workspace != paths.Real(filepath.Join(home, ".ohmo")) {
		suffix = fmt.Sprintf("-%.4x", sha256.Sum256([]byte(workspace)))
	}
	return map[string]Service{"launchctl": launchd{home, "dev.ohmo.gateway" + suffix}, "systemctl": systemd{home, "ohmo" + suffix + ".service"}}, nil
}

func write(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return atomicfile.Write(path, []byte(content), 0o644)
}

// run returns what a manager's program printed, which its error also holds.
func run(ctx context.Context, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return !slices.Contains([]string{"HOME", "PATH", "USER", "DBUS_SESSION_BUS_ADDRESS"}, name) && !strings.HasPrefix(name, "XDG_")
	})
	out, err := cmd.CombinedOutput()
	said := strings.TrimSpace(string(out))
	if err != nil {
		err = fmt.Errorf("`%s %s` failed (%w): %s", program, strings.Join(args, " "), err, said)
	}
	return said, err
}
