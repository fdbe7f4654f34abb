package openclaw

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestOnlyTheOwnerBecomesTheOwner(t *testing.T) {
	const telegram = `telegram: {botToken: "1:A", allowFrom: [2002]}`
	for config, want := range map[string]string{
		`channels: {defaults: {}, ` + telegram + `}`:                                       "telegram:2002",
		`channels: {whatsapp: {allowFrom: ["+15555550123"]}, ` + telegram + `}`:            "",
		`commands: {ownerAllowFrom: ["discord:2002"]}, channels: {` + telegram + `}`:       "",
		`commands: {ownerAllowFrom: ["tg:2002"]}, channels: {` + telegram + `}`:            "telegram:2002",
		`commands: {ownerAllowFrom: [1001]}, channels: {` + telegram + `}`:                 "",
		`channels: {telegram: {botToken: "1:A", dmPolicy: "disabled", allowFrom: [2002]}}`: "",
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, configFile), []byte("{"+config+"}"), 0o600); err != nil {
			t.Fatal(err)
		}
		h, err := Open(dir)
		if err != nil {
			t.Fatal(err)
		}
		if got := h.Owner(h.Channels()); got != want {
			t.Errorf("%s: the owner is %q, want %q", config, got, want)
		}
	}
}

func TestANoteKeepsItsHeadings(t *testing.T) {
	var got []string
	for _, n := range split("# MEMORY.md - Long-Term Memory\n## Ana\n### Birthday\n- 3 May\n### Allergic to nuts\n\n## Ben\n### Birthday\n9 June\n# We moved\n", 0) {
		got = append(got, n.Title+": "+n.Text)
	}
	if want := []string{"Ana / Birthday: - 3 May", "Ana: Allergic to nuts", "Ben / Birthday: 9 June", ": We moved"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
