//go:build unix

package main

import (
	"os"
	"testing"
)

func TestDoctorSaysWhatAnEmptyMachineLacks(t *testing.T) {
	m := newMachine(t)
	m.setenv("OPENAI_BASE_URL=").expect("doctor", 0,
		"- workspace: ok", "No model is set up", "only in the console", "such as TELEGRAM_BOT_TOKEN", "- database: ok", "ohmo gateway start", "1 problem found.")
}

func TestDoctorNamesEachProblemWithItsFix(t *testing.T) {
	m := newMachine(t)
	m.setenv("OPENAI_API_KEY=sk-wrong")
	m.write(".ohmo/gateway.json", `{"sandbox_enabled": true, "bussy_mode": "queue", "channel_configs": {"telegram": {"token": "`+wrongToken+`"}}}`)
	m.write(".ohmo/soul.md", "caf\xe9")
	m.write(".ohmo/Heartbeat.md.txt", "Look around.")
	m.write(".ohmo/ohmo.db", "this is no database, though it is long enough to have a header")
	if err := os.Chmod(m.path(".ohmo/gateway.json"), 0o644); err != nil {
		t.Fatal(err)
	}
	m.expect("doctor", 0, "soul.md: PROBLEM", "Heartbeat.md.txt is not read", "chmod go-rwx", `did you mean "busy_mode"?`, "- sandbox: ",
		"model: PROBLEM", "OPENAI_API_KEY", "the token was rejected", "database: PROBLEM", "6 problems found.")
}

func TestDoctorReportsBothBrokenFiles(t *testing.T) {
	m := newMachine(t)
	m.write(".ohmo/gateway.json", "{\n\"token\": "+wrongToken+"}")
	m.write(".openharness/settings.json", `{"permission": {"mode": "plna"}}`)
	m.expect("doctor", 0, "gateway.json:2: not valid JSON", `settings.json:1: permission.mode: must be one of`, "2 problems found.")
}

func TestDoctorNamesAMissingPdftotext(t *testing.T) {
	newMachine(t).setenv("PATH=/etc").expect("doctor", 0, "- PDFs: note: they cannot be read, since pdftotext is not on PATH; install poppler-utils")
}
