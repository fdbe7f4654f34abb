package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/control"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelclient"
	"github.com/ohmo-dev/ohmo/internal/version"
)

const checkPatience = 20 * time.Second

// examination prints each finding as it is made.
type examination struct {
	*invocation
	gateway  control.Status
	problems int
}

func (e *examination) ok(subject, format string, args ...any) {
	e.say("- %s: ok (%s)", subject, fmt.Sprintf(format, args...))
}

func (e *examination) note(subject, text string) { e.say("- %s: note: %s", subject, text) }

func (e *examination) problem(subject, format string, args ...any) {
	e.problems++
	e.say("- %s: PROBLEM: %s", subject, strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", "\n    "))
}

// doctor succeeds whatever it finds: scripts written for the Python version expect that.
func (in *invocation) doctor(ctx context.Context) error {
	e := &examination{invocation: in}
	var findErr error
	e.gateway, findErr = control.Find(ctx, in.workspace)
	e.checkWorkspace()
	e.checkModes()
	e.checkFiles()
	if in.config != nil {
		for _, check := range []func(context.Context){e.checkModel, e.checkDatabase} {
			ctx, cancel := context.WithTimeout(ctx, checkPatience)
			check(ctx)
			cancel()
		}
		e.checkChannels(ctx)
		e.checkMCP(ctx)
		e.checkAccounts(ctx)
		e.checkStored(ctx)
		e.checkWorkingDir()
		e.checkPersonas()
		e.checkExtensions()
		e.checkSandbox()
		e.checkPDFs()
		e.checkBrowser(ctx)
		e.checkVoice()
	}
	e.checkGateway(findErr)
	switch e.problems {
	case 0:
		in.say("No problems found.")
	case 1:
		in.say("1 problem found.")
	default:
		in.say("%d problems found.", e.problems)
	}
	return nil
}

// doctorOf is the command for a gateway's agent. It reads the files as they are at each call.
func doctorOf(w config.Workspace, workingDir string) func(context.Context, io.Writer) error {
	return func(ctx context.Context, out io.Writer) error { return newInvocation(w, workingDir, out).doctor(ctx) }
}

func (e *examination) checkWorkspace() {
	if _, err := e.workspace.Init(); err != nil {
		e.problem("workspace", "%v; make the folder writable, or choose another with --workspace", err)
		return
	}
	e.ok("workspace", "%s", e.workspace.Dir)
	files, _ := os.ReadDir(e.workspace.Dir) // Init has just used it.
	for _, name := range []string{"soul.md", "identity.md", "user.md", "BOOTSTRAP.md", "heartbeat.md"} {
		if _, err := textfile.Read(filepath.Join(e.workspace.Dir, name)); err != nil {
			e.problem(name, "%v", err)
		}
		for _, file := range files {
			if other := file.Name(); other != name && strings.EqualFold(strings.TrimSuffix(other, ".txt"), name) && !sameFile(e.workspace.Dir, name, other) {
				e.problem(name, "%s is not read; move its text into %s", other, name)
			}
		}
	}
}

// sameFile is true of two spellings where the file system ignores case.
func sameFile(dir, a, b string) bool {
	first, _ := os.Stat(filepath.Join(dir, a))
	second, _ := os.Stat(filepath.Join(dir, b))
	return os.SameFile(first, second)
}

func (e *examination) checkModes() {
	if runtime.GOOS == "windows" {
		return
	}
	files := []string{filepath.Join(e.workspace.Dir, "gateway.json"), e.workspace.EnvPath(), e.workspace.DatabasePath()}
	if e.settings != nil {
		files = append(files, e.settings.SecretPaths()...)
	}
	for _, path := range slices.Concat([]string{e.workspace.Dir}, files) {
		if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o077 != 0 {
			quoted, _ := syntax.Quote(path, syntax.LangBash) // Only a NUL fails, and no path has one.
			e.problem("privacy", "other users can open %s; run `chmod go-rwx %s`", path, quoted)
		}
	}
}

func (e *examination) checkFiles() {
	if e.configErr != nil {
		e.problem("gateway.json", "%v\nThe model, the channels and the database are checked once this is put right.", e.configErr)
	} else {
		e.reportFile("gateway.json", e.config.Warnings())
	}
	if e.settingsErr != nil {
		e.problem("settings.json", "%v", e.settingsErr)
	} else {
		e.reportFile("settings.json", e.settings.Warnings())
	}
}

func (e *examination) reportFile(name string, warnings []string) {
	e.say("- %s: ok", name)
	for _, warning := range warnings {
		e.note(name, warning)
	}
}

// leastWindow has room for the prompt, the tools and a short conversation.
const leastWindow = 8000

func (e *examination) checkModel(ctx context.Context) {
	if e.settings == nil {
		return
	}
	endpoint, err := e.settings.Endpoint(e.config.ProviderProfile)
	var info model.Info
	if err == nil {
		info, err = modelclient.Examine(ctx, endpoint)
	}
	failure, explained := errors.AsType[*model.Error](err)
	switch {
	case explained:
		e.problem("model", "%s", failure.Advice)
	case err != nil:
		e.problem("model", "%v", err)
	case info.Window < leastWindow:
		e.problem("model", "%s has a window of only %d tokens here, and needs at least %d.\n"+
			"Start its server with a larger context, such as 32768, or raise context_window_tokens.", endpoint.Model, info.Window, leastWindow)
	case endpoint.Login != "":
		e.ok("model", "%s, from the subscription of the profile %s", endpoint.Model, endpoint.Profile)
	case endpoint.APIKey == "":
		e.ok("model", "%s, from the profile %s, with no key", endpoint.Model, endpoint.Profile)
	default:
		e.ok("model", "%s, from the profile %s, with the key in %s", endpoint.Model, endpoint.Profile, endpoint.KeySource)
	}
	if err == nil && info.Free && endpoint.Login == "" && info.Window >= leastWindow {
		e.say("- model: its window is %d tokens%s", info.Window, map[bool]string{true: ", and it takes no pictures"}[info.Blind])
	}
	if _, known := e.settings.Cost(info.Spend("turn", model.Usage{})); err == nil && !known {
		e.note("model", "its price is unknown; for costs and budgets in money, add it to `prices` in settings.json")
	}
}

func (e *examination) checkDatabase(ctx context.Context) {
	switch summary, err := store.Inspect(ctx, e.ownDatabase()); {
	case err == nil:
		e.ok("database", "%s", summary)
	case errors.Is(err, store.ErrDamaged):
		e.problem("database", "%v", err)
	case e.config.DatabaseURL != "":
		e.problem("database", "%v\nCheck that PostgreSQL is up, and that database_url or OHMO_DATABASE_URL is right.", err)
	default:
		e.problem("database", "%s: %v", e.workspace.DatabasePath(), err)
	}
}

func (e *examination) checkWorkingDir() {
	dir := cmp.Or(e.workingDir, e.config.WorkingDir)
	switch info, err := os.Stat(dir); {
	case errors.Is(err, os.ErrNotExist):
		e.note("working folder", dir+" does not exist yet")
	case err != nil || !info.IsDir():
		e.problem("working folder", "%s is not a folder that can be opened; choose another with `ohmo config set working_dir FOLDER`", dir)
	default:
		e.ok("working folder", "%s", dir)
	}
}

func (e *examination) checkGateway(findErr error) {
	switch status := e.gateway; {
	case findErr != nil:
		e.problem("gateway", "%v", findErr)
	case !status.Running:
		e.note("gateway", "it is not running; start it with `ohmo gateway start`")
	case !status.Ready:
		e.problem("gateway", "process %d is not ready: %s\nAfter a change, run `ohmo gateway restart`.", status.PID, whyNotReady(status))
	case status.Version != version.Number:
		e.note("gateway", fmt.Sprintf("version %s is running, and this is %s; run `ohmo gateway restart`", status.Version, version.Number))
	default:
		e.ok("gateway", "process %d, at %s", status.PID, status.Address)
	}
}
