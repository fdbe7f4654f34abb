package autopilot

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func repoWith(t *testing.T, files map[string]string) string {
	t.Helper()
	repo := t.TempDir()
	if err := os.MkdirAll(filepath.Join(repo, policyFolder), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(repo, policyFolder, name+"_policy.yaml"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return repo
}

func TestOpenHarnessPolicyFilesAreRead(t *testing.T) {
	p, err := readPolicy(repoWith(t, map[string]string{
		"autopilot": "\ufeffintake:\r\n  mode: unified_queue\r\nexecution:\r\n  default_model: ''\r\n  max_turns: 12\r\n  permission_mode: full_auto\r\n  base_branch: trunk\r\n" +
			"github:\r\n  ci_poll_interval_seconds: 0\r\n  auto_merge:\r\n    mode: fully_auto\r\n",
		"verification": "gates: [fast_gate]\ncommands:\n- uv run pytest -q\n- go vet ./...\n- {command: cd frontend/terminal && tsc, shell: true}\n- {command: make | tail, shell: true}\n",
		"release":      "merge_requires_human: true\n",
	}))
	if err != nil || !slices.Equal(p.Checks, []string{"go vet ./...", "make | tail"}) {
		t.Errorf("the checks are %q, %v", p.Checks, err)
	}
	if p.Base != "trunk" || p.MaxTurns != 12 || p.Attempts != 3 || p.Poll != time.Second || p.Merge != mergeByLabel {
		t.Errorf("the policy is %+v", p)
	}
}

func TestABadPolicyNamesItsFault(t *testing.T) {
	for want, files := range map[string]map[string]string{
		`not "yes"`:            {"autopilot": "github: {auto_merge: {mode: 'yes'}}"},
		"from 1 to 10":         {"autopilot": "execution: {max_attempts: 0}"},
		"names like main":      {"autopilot": "execution: {base_branch: '--upload-pack=x'}"},
		"must be a shell line": {"verification": "commands: [{run: make}]"},
		"line 1":               {"verification": "commands: make"},
	} {
		if _, err := readPolicy(repoWith(t, files)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gave %v, want %q", files, err, want)
		}
	}
}

func TestCIPassesOnlyWhenEveryCheckHas(t *testing.T) {
	for rollup, want := range map[string]string{
		`{"name":"a","status":"COMPLETED","conclusion":"SKIPPED"},{"context":"b","state":"SUCCESS"}`: "",
		`{"name":"a","status":"QUEUED","conclusion":""}`:                                             "pending",
		`{"context":"b","state":"PENDING"}`:                                                          "pending",
		`{"name":"a","status":"COMPLETED","conclusion":"CANCELLED","detailsUrl":"u"}`:                "a: CANCELLED u",
		`{"context":"b","state":"ERROR","targetUrl":"u"}`:                                            "b: ERROR u",
	} {
		pull, _ := lastJSON[item]("A new release of gh is available\n" + `{"statusCheckRollup":[` + rollup + "]}\n")
		pending, failures := judge(pull.Checks)
		if pending {
			failures = append(failures, "pending")
		}
		if got := strings.Join(failures, ", "); got != want || len(pull.Checks) == 0 {
			t.Errorf("%s gave %q, want %q", rollup, got, want)
		}
	}
}
