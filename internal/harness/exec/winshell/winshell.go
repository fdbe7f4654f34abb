// Package winshell chooses and calls the shell on Windows. It builds everywhere,
// so that it can be tested anywhere.
package winshell

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// Shell is the shell of a Windows machine. It is the zero value on other systems.
type Shell struct {
	Windows bool
	// PowerShell means that there is no Git Bash.
	PowerShell bool
	Program    string
}

// Host is this machine's shell. It is chosen once, so that a command is run by
// the shell for which it was judged.
var Host = sync.OnceValue(func() Shell {
	if runtime.GOOS != "windows" {
		return Shell{}
	}
	return Find(os.Getenv)
})

// Find prefers Git Bash. It takes no bash.exe from PATH, since that is usually
// WSL's, which runs commands in another system.
func Find(getenv func(string) string) Shell {
	var bashes, powerShells []string
	for _, dir := range filepath.SplitList(getenv("PATH")) {
		if isFile(filepath.Join(dir, "git.exe")) {
			// Git's folder on PATH is cmd, bin or mingw64\bin.
			root := filepath.Dir(filepath.Clean(dir))
			if name := strings.ToLower(filepath.Base(root)); strings.HasPrefix(name, "mingw") || strings.HasPrefix(name, "clang") {
				root = filepath.Dir(root)
			}
			bashes = append(bashes, filepath.Join(root, "bin", "bash.exe"))
		}
		powerShells = append(powerShells, filepath.Join(dir, "pwsh.exe"))
	}
	bashes = append(bashes,
		filepath.Join(getenv("ProgramFiles"), "Git", "bin", "bash.exe"), filepath.Join(getenv("LOCALAPPDATA"), "Programs", "Git", "bin", "bash.exe"))
	if i := slices.IndexFunc(bashes, isFile); i >= 0 {
		return Shell{Windows: true, Program: bashes[i]}
	}
	s := Shell{Windows: true, PowerShell: true, Program: filepath.Join(getenv("SystemRoot")+string(filepath.Separator), "System32", "WindowsPowerShell", "v1.0", "powershell.exe")}
	if i := slices.IndexFunc(powerShells, isFile); i >= 0 {
		s.Program = powerShells[i]
	}
	return s
}

// isFile is false for a relative path, which would lead into the working folder.
func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && filepath.IsAbs(path)
}

const (
	bashScript = `eval "unset OHMO_LINE; $OHMO_LINE"`
	// The exit code is that of the last statement, as in bash. The output is ended by
	// hand, since `exit` would drop a table that is still measuring its columns.
	powerShellScript = `$ProgressPreference = 'SilentlyContinue'; ` +
		`[Console]::OutputEncoding = $OutputEncoding = [Text.UTF8Encoding]::new($false); ` +
		`$ohmoLine = $env:OHMO_LINE + [char]10 + '$ohmoOK = $?'; $env:OHMO_LINE = $null; $ohmoOK = $true; ` +
		`$ohmoOut = { Out-Default }.GetSteppablePipeline(); $ohmoOut.Begin($true); ` +
		`try { . ([scriptblock]::Create($ohmoLine)) | ForEach-Object { $ohmoOut.Process($_) } } ` +
		`catch { [Console]::Error.WriteLine($_); exit 1 } finally { $ohmoOut.End() }; ` +
		`if (-not $ohmoOK) { if ($LASTEXITCODE) { exit $LASTEXITCODE }; exit 1 }`
)

// Command returns the arguments and environment with which Program runs line. The
// line travels in a variable: each program splits a Windows command line by rules of
// its own, and could run something other than what was shown.
func (s Shell) Command(line string, environ []string) (args, env []string) {
	args = []string{"--norc", "-c", bashScript}
	if s.PowerShell {
		args = []string{"-NoLogo", "-NoProfile", "-NonInteractive", "-Command", powerShellScript}
	}
	return args, append(slices.Clip(environ), "OHMO_LINE="+line)
}

// NativePath turns Git Bash's /c/Users into c:/Users, and leaves other paths alone.
func (s Shell) NativePath(path string) string {
	drive, rest, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	if !s.Windows || !strings.HasPrefix(path, "/") || len(drive) != 1 || drive[0]|0x20 < 'a' || drive[0]|0x20 > 'z' {
		return path
	}
	return drive + ":/" + rest
}
