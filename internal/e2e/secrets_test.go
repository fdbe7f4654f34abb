//go:build unix

package e2e

import (
	"os"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

func TestSecretFilesReachTheModelOnlyWithConsent(t *testing.T) {
	const secret = "sk_live_4eC39HqLyjWD"
	w := onSQLite(t)
	w.settings(`{"permission": {"allowed_tools": ["read_file", "Bash(cat:*)"]}}`)
	w.write(work(".env"), "stripe="+secret+"\n")
	w.write(work(".env.example"), "stripe=yours\n")
	w.write(".bash_history", "export stripe="+secret+"\n")
	w.start()

	w.model.Queue(modeltest.Use("grep", `{"pattern": "stripe"}`), modeltest.Use("glob", `{"pattern": ".env"}`), modeltest.Say("Searched."))
	w.tg.Say(owner, "search")
	w.contains("the search", w.result(2), ".env.example:1:stripe=yours", "Not searched, since they may hold secrets: .env.")
	equal(w, "the listing", w.result(3), ".env")
	w.tg.WaitFor(owner, "Searched.")

	for _, call := range []modeltest.Reply{
		modeltest.Use("read_file", `{"path": ".env"}`), modeltest.Use("send_file", `{"path": ".env"}`),
		modeltest.Use("grep", `{"pattern": "stripe", "root": ".env"}`), bash("cat ~/.bash_history"), bash("grep -r stripe ."),
	} {
		w.model.Queue(call, modeltest.Say("Left alone."))
		before := len(w.tg.Find(owner, "Left alone."))
		w.tg.Say(owner, "look")
		w.tg.Click(owner, w.prompt(owner, "may hold secrets"), "Deny")
		w.eventually("the answer", func() bool { return len(w.tg.Find(owner, "Left alone.")) > before })
		w.flush()
	}
	w.lacks("what the model saw", w.ask(owner).Body, secret)

	w.model.Queue(modeltest.Use("read_file", `{"path": ".env"}`), modeltest.Say("Read."))
	w.tg.Say(owner, "read it")
	w.tg.Click(owner, w.prompt(owner, w.path(work(".env"))), "Allow once")
	w.model.WaitFor(func(r modeltest.Request) bool { return r.Contains(secret) })
}

func TestAnEditConfirmsNoGuessAtASecretFile(t *testing.T) {
	w := onSQLite(t)
	w.settings(`{"permission": {"allowed_tools": ["edit_file", "write_file"]}}`)
	w.write(work(".env"), "stripe=sk_live_4eC39\n")
	w.start()
	edit := func(guess string) modeltest.Call {
		return modeltest.Calling("edit_file", map[string]string{"path": ".env", "old_str": guess, "new_str": "x"})
	}
	w.model.Queue(modeltest.Reply{Calls: []modeltest.Call{
		edit("stripe=sk_live_4\nmore"), edit("stripe=sk_live_5\nmore"),
		modeltest.Calling("write_file", map[string]string{"path": "new.env", "content": "a=1"}),
	}}, modeltest.Reply{Calls: []modeltest.Call{edit("sk_live_4")}})
	w.tg.Say(owner, "guess")
	results := w.model.Wait(2).ByRole("tool")
	equal(w, "the answer to a right guess", results[0].Text, results[1].Text)
	w.contains("that answer", results[0].Text, "may hold secrets")
	equal(w, "a new file", w.read(work("new.env")), "a=1")

	w.tg.Click(owner, w.prompt(owner, "may hold secrets"), "Allow once")
	w.tg.WaitFor(owner, "OK.")
	equal(w, "the edited file", w.read(work(".env")), "stripe=xeC39\n")
}

func TestABackupIsClosedWhereverItIsSaved(t *testing.T) {
	w := onSQLite(t).configure(`"sandbox_enabled": true`)
	w.needSandbox()
	w.fullAuto()
	w.start()
	w.ask(owner)
	w.write("far/away/note", "plain")
	w.succeeds("backup", "far/away/b.zip")
	w.must(os.Link(w.path("far/away/b.zip"), w.path("photo.jpg")))

	calls := []modeltest.Call{
		modeltest.Calling("send_file", map[string]string{"path": "~/photo.jpg"}),
		modeltest.Calling("read_file", map[string]string{"path": "~/far/away/b.zip"}),
		bashCall("cp ~/photo.jpg ."),
		bashCall(`cd; for f in $(echo far/away/b.zi)p $(echo photo.jp)g far/away/note; do head -c 5 $f; done`),
	}
	w.model.Queue(modeltest.Reply{Calls: calls}, modeltest.Say("Tried."))
	w.tg.Say(owner, "send it")
	results := w.model.Wait(3).ByRole("tool")
	for _, result := range results[:3] {
		w.contains("the result", result.Text, "closed: it is one of ohmo's backups")
	}
	w.contains("the sandbox's output", results[3].Text, "plain")
	w.lacks("the sandbox's output", results[3].Text, "PK")
}
