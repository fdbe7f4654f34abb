package service

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

type launchd struct{ home, label string }

const plistFile = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
	<key>Label</key>%s
	<key>ProgramArguments</key><array>%s</array>
	<key>EnvironmentVariables</key><dict><key>PATH</key>%s</dict>
	<key>WorkingDirectory</key>%s
	<key>StandardOutPath</key>%s
	<key>StandardErrorPath</key>%[5]s
	<key>RunAtLoad</key><true/>
	<key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
	<key>ExitTimeOut</key><integer>%d</integer>
	<key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
`

func (launchd) Manager() string { return "launchd" }

func (l launchd) File() string {
	return filepath.Join(l.home, "Library", "LaunchAgents", l.label+".plist")
}

func (launchd) domain() string { return fmt.Sprintf("gui/%d", os.Getuid()) }

func (l launchd) target() string { return l.domain() + "/" + l.label }

func plistStrings(values ...string) string {
	var out strings.Builder
	for _, value := range values {
		out.WriteString("<string>")
		_ = xml.EscapeText(&out, []byte(value)) // A Builder does not fail.
		out.WriteString("</string>")
	}
	return out.String()
}

func (l launchd) Install(ctx context.Context, j Job) error {
	if err := j.check(); err != nil {
		return err
	}
	if _, err := run(ctx, "launchctl", "enable", l.target()); err != nil {
		return fmt.Errorf("%w\nThis user must be logged in at the Mac's screen, and the command run without sudo; or use `ohmo gateway start`", err)
	}
	return write(l.File(), fmt.Sprintf(plistFile,
		plistStrings(l.label), plistStrings(j.Command...), plistStrings(j.Path), plistStrings(l.home), plistStrings(j.Log), stopSeconds))
}

func (l launchd) Uninstall(context.Context) error { return os.Remove(l.File()) }

// Start loads the definition afresh, which also clears the last exit code.
func (l launchd) Start(ctx context.Context) error {
	if err := l.Stop(ctx); err != nil {
		return err
	}
	_, err := run(ctx, "launchctl", "bootstrap", l.domain(), l.File())
	return err
}

func (l launchd) describe(ctx context.Context) (text string, loaded bool) {
	text, err := run(ctx, "launchctl", "print", l.target())
	return text, err == nil
}

// Stop unloads the service until the next login. bootout does not wait for the
// process, and may fail for that reason alone.
func (l launchd) Stop(ctx context.Context) error {
	if _, loaded := l.describe(ctx); !loaded {
		return ctx.Err()
	}
	_, err := run(ctx, "launchctl", "bootout", l.target())
	for deadline := time.Now().Add((stopSeconds + 5) * time.Second); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if _, loaded := l.describe(ctx); !loaded {
			return ctx.Err()
		}
	}
	return errors.Join(err, fmt.Errorf("%s is still loaded", l.target()))
}

func (l launchd) Exited(ctx context.Context) bool {
	text, _ := l.describe(ctx)
	_, code, _ := strings.Cut(text, "last exit code = ")
	return code != "" && !strings.HasPrefix(code, "(never exited)")
}

func (launchd) Caveat(context.Context) string {
	return "It runs only while you are logged in and the Mac is awake."
}
