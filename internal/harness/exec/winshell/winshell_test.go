package winshell_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/harness/exec/winshell"
)

func TestFind(t *testing.T) {
	const builtIn = "Windows/System32/WindowsPowerShell/v1.0/powershell.exe"
	for _, tc := range []struct{ name, files, want string }{
		{"beside git", "Git/cmd/git.exe Git/bin/bash.exe Windows/System32/bash.exe PS/pwsh.exe", "Git/bin/bash.exe"},
		{"above git", "Git/mingw64/bin/git.exe Git/bin/bash.exe", "Git/bin/bash.exe"},
		{"never outside Git's folder", "Git/cmd/git.exe bin/bash.exe", builtIn},
		{"not on PATH", "Programs/Git/bin/bash.exe", "Programs/Git/bin/bash.exe"},
		{"never WSL", "Windows/System32/bash.exe PS/pwsh.exe", "PS/pwsh.exe"},
		{"never the working folder", "pwsh.exe cmd/git.exe bin/bash.exe Git/bin/bash.exe", builtIn},
	} {
		t.Run(tc.name, func(t *testing.T) {
			root := t.TempDir()
			t.Chdir(root)
			for _, file := range strings.Fields(tc.files) {
				if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
					t.Fatal(err)
				}
				if err := os.WriteFile(file, nil, 0o700); err != nil {
					t.Fatal(err)
				}
			}
			path := []string{".", "cmd"}
			for _, dir := range []string{"Windows/System32", "Git/cmd", "Git/mingw64/bin", "PS"} {
				path = append(path, filepath.Join(root, dir))
			}
			env := map[string]string{"PATH": strings.Join(path, string(filepath.ListSeparator)), "LOCALAPPDATA": root, "SystemRoot": filepath.Join(root, "Windows")}
			got := winshell.Find(func(name string) string { return env[name] })
			if got.Program != filepath.Join(root, tc.want) || got.PowerShell == strings.HasSuffix(tc.want, "bash.exe") {
				t.Errorf("got %+v, want %s", got, tc.want)
			}
		})
	}
}

func TestBashGetsTheLineAsItWasWritten(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("bash is not installed")
	}
	args, env := winshell.Shell{Windows: true}.Command("printf '%s|' 'a\\\\\"b' \"*\" \"$OHMO_LINE\" # c\nexit 3", nil)
	cmd := exec.Command(bash, args...)
	cmd.Env = env
	if out, _ := cmd.CombinedOutput(); string(out) != `a\\"b|*||` || cmd.ProcessState.ExitCode() != 3 {
		t.Errorf("got %q and %v", out, cmd.ProcessState)
	}
}

func TestPowerShellGetsTheLineAsItWasWrittenAndGivesItsExitCode(t *testing.T) {
	pwsh, err := exec.LookPath("pwsh")
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("PowerShell is not installed")
	}
	home := t.TempDir()
	for _, tc := range []struct {
		line, want string
		code       int
	}{
		{`'a\"b 好' + "[$env:OHMO_LINE]" # c`, `a\"b 好[]`, 0},
		{"'before'\nexit 3", "before", 3},
		{"[pscustomobject]@{Shown = 'table'}; exit 2", "table", 2},
		{"/bin/sh -c 'echo native; exit 4'", "native", 4},
		{"Get-Item missing-file", "missing-file", 1},
		{"Get-Item missing-file; 'went on'", "went on", 0},
		{"if (", "Missing", 1},
	} {
		args, env := winshell.Shell{Windows: true, PowerShell: true}.Command(tc.line, []string{
			"HOME=" + home, "PATH=" + filepath.Dir(pwsh) + ":/usr/bin:/bin", "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off",
		})
		cmd := exec.Command(pwsh, args...)
		cmd.Dir, cmd.Env = home, env
		if out, err := cmd.CombinedOutput(); !strings.Contains(string(out), tc.want) || cmd.ProcessState.ExitCode() != tc.code {
			t.Errorf("%s: got %q and %v, want %q and %d", tc.line, out, err, tc.want, tc.code)
		}
	}
}

func TestNativePath(t *testing.T) {
	for path, want := range map[string]string{"/c/Users/me": "c:/Users/me", "/D": "D:/", "/tmp/x": "/tmp/x", "c/x": "c/x", "/1/x": "/1/x", "/": "/"} {
		if got := (winshell.Shell{Windows: true}).NativePath(path); got != want {
			t.Errorf("%s became %s, want %s", path, got, want)
		}
		if got := (winshell.Shell{}).NativePath(path); got != path {
			t.Errorf("off Windows, %s became %s", path, got)
		}
	}
}
