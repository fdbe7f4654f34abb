package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/process"
)

// docker is the path of its client.
type docker string

const (
	defaultImage = "openharness-sandbox:latest"
	dockerfile   = `FROM python:3-slim
RUN apt-get update && apt-get install -y --no-install-recommends git ripgrep && rm -rf /var/lib/apt/lists/*`
	// buildScript takes the client, the image, the Dockerfile and then the command.
	buildScript = `"$1" image inspect "$2" >/dev/null 2>&1 || echo "$3" | "$1" build --quiet --tag "$2" - >/dev/null || exit; shift 3; exec "$@"`
	// containerScript ends with its input, since killing the client does not stop a container.
	containerScript = `exec 3<&0; { read end <&3; kill -9 0; } >/dev/null 2>&1 &
exec "$(command -v bash || echo sh)" -c -- "$1" </dev/null 3<&-`
)

func findDocker(environ []string) (backend, error) {
	path := process.Find(environ, "docker")
	if path == "" {
		return nil, errNotInstalled
	}
	// Its engine is not probed: it may be up by the next command, and until then commands fail.
	return docker(path), nil
}

func (docker) enforces(*job) harness.Enforcement { return harness.FoldersOnly }

func (docker) gaps(*job) []string {
	return []string{"a container sees only the project's folders, so it has no build caches, and no credentials for git or gh"}
}

func (d docker) run(ctx context.Context, j *job) (string, error) {
	if j.swapsSecrets() {
		return "", errors.New("not run: a container cannot reach the proxy that puts secrets in; the owner can let the command have the value itself")
	}
	if j.Stdin != nil {
		return "", errors.New("not run: a language server cannot run under the docker back end")
	}
	input, lifeline, err := os.Pipe()
	if err != nil {
		return "", err
	}
	defer input.Close()
	defer lifeline.Close()
	image := cmp.Or(j.Docker.Image, defaultImage)
	command := slices.Concat([]string{string(d), "run"}, dockerOptions(j), []string{"--", image, "sh", "-c", containerScript, "sh", j.Line})
	if build := j.Docker.AutoBuild; image == defaultImage && (build == nil || *build) {
		command = append([]string{"/bin/sh", "-c", buildScript, "sh", string(d), image, dockerfile}, command...)
	}
	j.useOwnPath()
	j.Stdin, j.Wrap = input, func([]string) []string { return command }
	return j.Run(ctx)
}

func dockerOptions(j *job) []string {
	options := []string{
		"--rm", "--interactive", "--init", "--cap-drop=ALL", "--security-opt=no-new-privileges",
		fmt.Sprintf("--user=%d:%d", os.Getuid(), os.Getgid()), "--workdir=" + j.Dir, "--env=HOME=/tmp",
		fmt.Sprint("--pids-limit=", threadsPerProcess*j.Limits.processes()),
	}
	for _, secret := range j.secrets {
		options = append(options, "--env="+secret.Name) // The client has the value.
	}
	if !j.online() {
		options = append(options, "--network=none")
	}
	if j.Docker.CPULimit != "" {
		options = append(options, "--cpus="+j.Docker.CPULimit)
	}
	if j.Docker.MemoryLimit != "" {
		options = append(options, "--memory="+j.Docker.MemoryLimit)
	} else if limit := j.Limits.memory(); limit > 0 {
		options = append(options, fmt.Sprint("--memory=", limit))
	}
	for _, name := range slices.Sorted(maps.Keys(j.Docker.ExtraEnv)) {
		options = append(options, "--env="+name+"="+j.Docker.ExtraEnv[name])
	}
	for _, mount := range j.Docker.ExtraMounts {
		if !j.confined() {
			options = append(options, "--volume="+mount)
		}
	}
	m := j.layout().mounts()
	for _, path := range m.paths()[1:] {
		// The value is a line of CSV.
		field := func(key string) string { return `"` + key + "=" + strings.ReplaceAll(path, `"`, `""`) + `"` }
		mount := "type=bind," + field("source")
		switch a := m.entries[path]; {
		case a == readOnly:
			mount += ",readonly"
		case a == hidden && isDir(path):
			mount = "type=tmpfs"
		case a == hidden:
			mount = "type=bind,source=/dev/null,readonly"
		}
		options = append(options, "--mount="+mount+","+field("target"))
	}
	return options
}
