//go:build unix

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func need(t *testing.T, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skipf("%s is not installed", program)
	}
	return path
}

// run gives a program an empty home, and no container engine to find.
func run(t *testing.T, dir string, env []string, program string, args ...string) (string, error) {
	t.Helper()
	home := t.TempDir()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = dir, env
	cmd.Env = append(cmd.Env, "HOME="+home, "PATH="+filepath.Dir(program)+":/usr/bin:/bin",
		"DOCKER_HOST=unix://"+home+"/none", "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off")
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func source(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("../..", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func write(t *testing.T, dir, name, content string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestTheImagesBuildIsGivenEveryPackage(t *testing.T) {
	list := exec.Command("go", "list", "-deps", "-f", "{{if and .Module .Module.Main}}{{.ImportPath}}{{end}}", "../../cmd/ohmo", "../../cmd/oh")
	packages, err := list.Output()
	if err != nil || len(packages) == 0 {
		t.Fatalf("go list: %q, %v", packages, err)
	}
	rules := strings.Fields(source(t, ".dockerignore"))
	for path := range strings.FieldsSeq(string(packages)) {
		if top, _, _ := strings.Cut(strings.TrimPrefix(path, "github.com/ohmo-dev/ohmo/"), "/"); !slices.Contains(rules, "!"+top) {
			t.Errorf(".dockerignore leaves out %s", path)
		}
	}
}

func TestComposeNeedsOnlyAPassword(t *testing.T) {
	compose, dir, example := need(t, "docker-compose"), t.TempDir(), source(t, ".env.example")
	write(t, dir, "docker-compose.yml", source(t, "docker-compose.yml"))
	write(t, dir, ".env", example)
	if said, err := run(t, dir, nil, compose, "config"); err == nil || !strings.Contains(said, "set POSTGRES_PASSWORD in .env") {
		t.Errorf("with no password: %v\n%s", err, said)
	}

	write(t, dir, ".env", strings.NewReplacer("POSTGRES_PASSWORD=", "POSTGRES_PASSWORD=p@ss/word", "OHMO_PORT=", "OHMO_PORT=8000", "OHMO_OWNER=", "OHMO_OWNER=telegram:1").Replace(example))
	said, err := run(t, dir, nil, compose, "config", "--format", "json")
	var project struct {
		Services map[string]struct {
			Environment map[string]string
			Ports       []struct {
				HostIP    string `json:"host_ip"`
				Published string
			}
		}
	}
	if err != nil || json.Unmarshal([]byte(said), &project) != nil {
		t.Fatalf("%v\n%s", err, said)
	}
	ohmo, postgres := project.Services["ohmo"], project.Services["postgres"]
	for name, want := range map[string]string{"PGPASSWORD": "p@ss/word", "OHMO_OWNER": "telegram:1", "OHMO_HTTP_PUBLIC_URL": "http://127.0.0.1:8000"} {
		if got := ohmo.Environment[name]; got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	if len(ohmo.Ports) != 1 || ohmo.Ports[0].HostIP != "127.0.0.1" || ohmo.Ports[0].Published != "8000" || len(postgres.Ports) > 0 {
		t.Errorf("only the console may be published, and on loopback: %+v, %+v", ohmo.Ports, postgres.Ports)
	}
}

func TestTheManifestsBuildFromTheExample(t *testing.T) {
	kustomize, dir := need(t, "kustomize"), t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../deploy/kubernetes")); err != nil {
		t.Fatal(err)
	}
	write(t, dir, ".env", source(t, ".env.example")+"OHMO_DATABASE_URL=postgres://db/ohmo\n")
	said, err := run(t, dir, nil, kustomize, "build")
	// The secret's generated name stands in it, and in the two places that use it.
	if err != nil || strings.Count(said, "name: ohmo-") != 3 || !strings.Contains(said, "image: registry.example.com/ohmo:") {
		t.Errorf("%v\n%s", err, said)
	}
}
