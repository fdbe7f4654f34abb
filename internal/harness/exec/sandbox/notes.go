package sandbox

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ohmo-dev/ohmo/internal/harness/exec/proxy"
)

// refusedHosts tells the model what the proxy refused.
func refusedHosts(report proxy.Report) (notes string) {
	note := func(hosts []string, format string) {
		const shown = 10
		if len(hosts) > shown {
			hosts = append(slices.Clip(hosts[:shown]), "more")
		}
		if len(hosts) > 0 {
			notes += fmt.Sprintf("\n["+format+"]", strings.Join(hosts, ", "))
		}
	}
	note(report.Forbidden, "The user's sandbox.network settings close %s, and no permit can change that.")
	note(report.Late, "The permit has ended, so the sandbox refused connections to %s.")
	note(report.Unnamed, "The sandbox refused connections to %s. The rest of the command ran. If they are needed, call again with them in `hosts`, which asks the user.")
	return notes
}

var (
	// plainRefusal counts whatever the exit status, which in "a; b" is only b's.
	plainRefusal = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)[:\]] (read-only file ?system|permission denied|operation not permitted)|\(read-only file system\)|\bE(ACCES|ROFS|PERM): |` +
			`unable to create temporary object directory|insufficient permission for adding|attempt to write a readonly database`)
	})
	refusal = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)read-only file ?system|permission denied|operation not permitted|\bE(ACCES|ROFS|PERM)\b|resource busy|^bwrap: |` +
			`unable to open database file|no new privileges|host key verification|could not read username|gh auth login|failed to sign|docker daemon|` +
			`connect to .*bus|network allowlist`)
	})
	noNetwork = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)resolv|resolution|unreachable|connection refused|connect to|unknownhost|\bE(NOTFOUND|AI_AGAIN|CONNREFUSED|NETUNREACH)\b`)
	})
	seesProcesses = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(^|[\s;&|(])(ps|pgrep|pkill|pidof|top|lsof|killall)(\s|$)`)
	})
	detaches  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|[\s;&|(])(nohup|disown)(\s|$)|[^&]&\s*$`) })
	namesTemp = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|[^\w./-])(/tmp\b[^\s'";&|)]*)`) })
)

// hint tells the model what to do about a command that seems to have been blocked.
func (j *job) hint(output string, err error) string {
	const remedy = " If that is in the way, call again with outside_sandbox set, which asks the owner."
	proxied := j.session != nil && (j.isolated() || j.backend == srtName)
	blocked := plainRefusal().MatchString(output) || err != nil && refusal().MatchString(output)
	cutOff := err != nil && (proxied || !j.online()) && noNetwork().MatchString(output)
	var note string
	switch {
	case j.ForPerson:
		if err != nil && (blocked || cutOff) {
			note = "This job runs in a sandbox, and may have tried to go beyond its folders or hosts. /permit lists them. To change them, ask for the job to be scheduled again."
		}
	case err == nil && j.credentials:
		// Git complains that it cannot store a credential, after a push that must not be repeated.
	case j.gitFolder != "" && strings.Contains(output, "command not found"):
		note = "With credentials, programs are looked for only where no command can replace them: in system folders, ~/bin, and hidden ones such as ~/.local/bin."
	case proxied && strings.Contains(output, "TypeError: fetch failed"):
		note = "The sandbox's only way out is the proxy in $HTTPS_PROXY, which Node's fetch ignores before versions 22.21 and 24. " +
			"Use curl, or undici's EnvHttpProxyAgent, and name the host in `hosts`."
	case proxied && cutOff && !blocked:
		note = "The sandbox's only way out is the proxy in $HTTPS_PROXY, to the hosts that were allowed. " +
			"For a server outside it, such as a local database, call again with its address and port in `hosts`."
	case (blocked || cutOff) && !proxied && !j.online():
		note = "This ran in a sandbox, which " + j.writeRule() + ", hides credentials and has no network." + j.networkRemedy() + remedy
	case blocked:
		note = "This ran in a sandbox, which " + j.writeRule() + " and hides credentials." + j.credentialsHint() + remedy
	case j.backend == bubblewrapName && detaches().MatchString(j.Line):
		note = "What this line left in the background has been ended. To keep a server running, start it with task_create, which tool_search finds."
	case seesProcesses().MatchString(j.Line):
		note = "This ran in a sandbox, which may hide or protect other processes." + remedy
	case j.usesPrivateTemp():
		note = "Here /tmp is private to this conversation's commands. Other tools see another, so keep files for them in the working folder."
	}
	if note == "" {
		return ""
	}
	return "\n[" + note + "]"
}

func (j *job) writeRule() string {
	if j.permit == nil || len(j.permit.Folders) == 0 {
		return "limits writes"
	}
	return "blocks writes outside $TMPDIR and " + strings.Join(j.permit.Folders, ", ") + " (a call whose cwd is another folder asks for that)"
}

func (j *job) networkRemedy() string {
	if j.permit != nil && j.mayGoOnline() {
		return " To ask for the network, call again with `hosts`."
	}
	return ""
}

// usesPrivateTemp reports whether the line names a path in /tmp that is not the machine's.
func (j *job) usesPrivateTemp() bool {
	named := namesTemp().FindAllStringSubmatch(j.Line, 10)
	if j.temp == "" || j.backend != bubblewrapName || named == nil {
		return false
	}
	l := j.layout()
	return slices.ContainsFunc(named, func(match []string) bool { return l.at(match[1]) == hidden && !within(j.home(), match[1]) })
}
