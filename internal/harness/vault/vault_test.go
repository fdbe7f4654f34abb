package vault

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

var github = []string{"api.github.com"}

func set(t *testing.T, v *Vault, s Secret) {
	t.Helper()
	if _, err := v.Set(s); err != nil {
		t.Error(err)
	}
}

func TestEachHolderGetsTheirOwnAndNoFileShowsAValue(t *testing.T) {
	dir := t.TempDir()
	reader := Open(dir)
	var writers sync.WaitGroup
	for i := range 4 {
		writers.Go(func() {
			set(t, Open(dir), Secret{Holder: fmt.Sprint(i), Name: "KEY", Value: fmt.Sprint("value-", i), Hosts: github})
		})
	}
	writers.Wait()
	set(t, Open(dir), Secret{Name: "OWN", Value: " value-own\r\n", Hosts: []string{"API.GitHub.com, localhost:5432"}})
	var masked []string
	mask := func(values ...string) { masked = append(masked, values...) }
	own, err := reader.Lookup(Owner, mask)(t.Context(), "OWN")
	if err != nil || own.Value != "value-own" || !slices.Equal(own.Hosts, []string{"api.github.com", "127.0.0.1:5432"}) || !slices.Equal(masked, []string{"value-own"}) {
		t.Errorf("got %v, masked %q: %v", own, masked, err)
	}
	if _, err := reader.Lookup("1", mask)(t.Context(), "OWN"); err == nil || !strings.Contains(err.Error(), "are KEY (for api.github.com). To ask") {
		t.Errorf("another's secret: %v", err)
	}
	err = reader.Erase("1")
	if all, _ := Open(dir).All(); err != nil || len(all) != 4 || len(reader.Values("1")) > 0 {
		t.Errorf("after erasing, %d are left: %v", len(all), err)
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	for _, file := range files {
		if content, _ := os.ReadFile(file); strings.Contains(string(content), "value-") {
			t.Errorf("%s shows a value", file)
		}
	}
}

func TestBadInputIsRefusedWithoutItsValue(t *testing.T) {
	v := Open(t.TempDir())
	bad := []Secret{
		{Name: "KEY", Value: "hunter2"},
		{Name: "KEY", Value: "hunter2", Hosts: []string{"registries"}},
		{Name: "KEY", Value: "hunter2", Hosts: []string{"https://example.com/v1"}},
		{Name: "KEY", Value: "\r\n", Hosts: github},
		{Name: "KEY", Value: "hunter2\x00", Hosts: github},
		{Name: "KEY", Value: strings.Repeat("hunter2", 5_000), Hosts: github},
	}
	for name := range strings.FieldsSeq("PATH LD_PRELOAD LD_KEY HTTPS_PROXY https_proxy NODE_OPTIONS BASH_ENV GIT_SSH_COMMAND SSL_CERT_FILE PYTHONSTARTUP 1A A-B KEY=hunter2") {
		bad = append(bad, Secret{Name: name, Value: "hunter2", Hosts: github})
	}
	for _, s := range bad {
		_, err := v.Set(s)
		if _, refused := errors.AsType[Refusal](err); !refused || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s for %q: %v", s.Name, s.Hosts, err)
		}
	}
	for name := range strings.FieldsSeq("GITHUB_TOKEN NODE_AUTH_TOKEN CARGO_REGISTRY_TOKEN DATABASE_URL PGPASSWORD GOOGLE_API_KEY") {
		set(t, v, Secret{Name: name, Value: "hunter2", Hosts: github})
	}
}

func TestSecretsThatCannotBeReadAreNotWrittenOver(t *testing.T) {
	dir := t.TempDir()
	secret, key := Secret{Name: "KEY", Value: "hunter2", Hosts: github}, filepath.Join(dir, keyFile)
	set(t, Open(dir), secret)
	moved := os.Rename(key, key+".away")
	if _, err := Open(dir).Set(secret); err == nil || !strings.Contains(err.Error(), dir) {
		t.Errorf("without the key: %v", err)
	}
	if err := errors.Join(moved, os.Rename(key+".away", key)); err != nil || len(Open(dir).Values(Owner)) != 1 {
		t.Errorf("with the key back, the secret is lost: %v", err)
	}
}
