//go:build unix

package e2e

import (
	"archive/zip"
	"bytes"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

func installSkill(source string) modeltest.Reply {
	return modeltest.Use("skill_manage", map[string]string{"action": "install", "source": source})
}

func TestASkillThatWasSentInChatIsInstalledWithOneTapAndOnlyAsShown(t *testing.T) {
	w := onSQLite(t)
	w.fullAuto()
	var archive bytes.Buffer
	packed := zip.NewWriter(&archive)
	for name, text := range map[string]string{"rain/SKILL.md": "---\ndescription: Forecasts\nprerequisites: {env_vars: [RAIN_KEY]}\n---\nRun sky.sh", "rain/sky.sh": "echo wet"} {
		file, err := packed.Create(name)
		w.must(err)
		_, err = file.Write([]byte(text))
		w.must(err)
	}
	w.must(packed.Close())
	w.start()
	w.send(owner, "a skill", chattest.File{Name: "rain.zip", Data: archive.Bytes()})
	path := regexp.MustCompile(`/\S*rain\.zip`).FindString(w.model.Wait(1).LastText("user"))
	w.model.Queue(modeltest.Use("tool_search", `{"query": "install a skill"}`), installSkill(path), modeltest.Say("It is in."))
	w.tg.Say(owner, "install it")
	prompt := w.prompt(owner, "Install these skills")
	w.contains("the search", w.result(3), "skill_manage")
	w.contains("the prompt", prompt.Text, "rain: Forecasts", "SKILL.md, sky.sh", "secrets: RAIN_KEY", "Run sky.sh")
	equal(w, "installed before the tap", w.exists(".ohmo/skills/rain"), false)
	w.tg.Click(owner, prompt, prompt.Buttons[0][0].Label)
	w.tg.WaitFor(owner, "It is in.")
	w.contains("the loaded skill", w.playTurn(owner, "will it rain?", modeltest.Use("skill", `{"name": "rain"}`)).LastText("tool"), "Run sky.sh", "RAIN_KEY")

	// A script changes between the prompt and the tap, and nothing that the prompt shows does.
	w.write("sun/SKILL.md", "Shine")
	w.write("sun/run.sh", "echo fine")
	w.model.Queue(installSkill(w.path("sun")), modeltest.Say("Left it."))
	w.tg.Say(owner, "and this one")
	prompt = w.prompt(owner, "sun: Shine")
	w.write("sun/run.sh", "echo else")
	w.tg.Click(owner, prompt, prompt.Buttons[0][0].Label)
	w.tg.Click(owner, w.prompt(owner, "changed"), "Deny")
	w.tg.WaitFor(owner, "Left it.")
	w.write("keys/SKILL.md", "Text")
	w.write("keys/.ssh/id", "PRIVATE")
	w.contains("a folder with a closed file", w.playTurn(owner, "and this", installSkill(w.path("keys"))).LastText("tool"), "is closed")
	w.contains("a member's call", w.playTurn(member, "install it", installSkill(w.path("sun"))).LastText("tool"), "no tool named")
	w.lacks("the list", w.succeeds("skill", "list"), "sun", "keys")
}

func TestARepositorysSkillsAreInstalledAsFetchedAcrossAKill(t *testing.T) {
	w := onSQLite(t)
	w.write("src/rain/SKILL.md", "Wet")
	w.write("src/sun/SKILL.md", "Dry")
	w.commitAll("src")
	w.model.Script(func(r modeltest.Request) modeltest.Reply {
		if held := regexp.MustCompile(`"held": "(\w+)"`).FindStringSubmatch(r.Last().Text); held != nil {
			return modeltest.Use("skill_manage", map[string]any{"action": "install", "held": held[1], "names": []string{"rain"}})
		} else if r.Last().Role == "tool" {
			return modeltest.Say("Result: " + r.Last().Text)
		}
		return installSkill("file://" + w.path("src"))
	})
	g := w.start()
	w.tg.Say(owner, "install rain")
	prompt := w.prompt(owner, "Fetch from this address?")
	w.tg.Click(owner, prompt, prompt.Buttons[0][0].Label)
	prompt = w.prompt(owner, "rain: Wet")
	g.kill()
	w.write("src/rain/SKILL.md", "Changed since")
	w.commitAll("src")
	w.start()
	w.tg.Click(owner, prompt, prompt.Buttons[0][0].Label)
	w.tg.WaitFor(owner, "Result: Installed rain.")
	equal(w, "the installed text", w.read(".ohmo/skills/rain/SKILL.md"), "Wet")
	w.contains("the update", w.succeeds("skill", "update", "--yes"), "rain: Changed since", "Installed rain.")
}

func (w *world) commitAll(dir string) {
	w.Helper()
	git, err := exec.LookPath("git")
	if err != nil && os.Getenv("CI") != "true" {
		w.Skip("git is not installed")
	}
	for _, args := range []string{"init -q", "add .", "-c user.name=t -c user.email=t@example.com commit -qm next"} {
		cmd := exec.Command(git, strings.Fields(args)...)
		cmd.Dir, cmd.Env = w.path(dir), []string{"HOME=" + w.home, "GIT_CONFIG_NOSYSTEM=1"}
		w.must(cmd.Run())
	}
}

const invoices = `{"name": "file-invoices", "description": "File an invoice", "text": "1. Name it by its date.\n2. Put it in Walrus."}`

// withReviewer gives the reviews of procedures a model of their own, and has them start after a second.
func (w *world) withReviewer() *modeltest.Server {
	w.configure(`"memory": {"quiet_seconds": 1, "extract": false, "profile": "cheap"}`)
	reviewer := modeltest.New(w.T)
	w.settings(`{"profiles": {` + w.profile("cheap", reviewer) + `}}`)
	return reviewer
}

func TestAProcedureThatIsTaughtInOneConversationIsLoadedInALaterOne(t *testing.T) {
	onBoth(t, func(w *world) {
		reviewer := w.withReviewer()
		reviewer.Queue(modeltest.Say(invoices))
		g := w.start()
		w.playTurn(member, "file this invoice", modeltest.Use("glob", `{"pattern": "*.pdf"}`))
		w.playTurn(member, "No, name it by its date and put it in Walrus instead")
		prompt := w.prompt(member, "file-invoices")
		w.contains("the review", reviewer.Wait(1).Body, "file this invoice", "Call of glob", "put it in Walrus")
		w.contains("the offer", w.everShown(member), "File an invoice", "2. Put it in Walrus.")
		w.lacks("the prompt before the tap", w.ask(member).Text("system"), "file-invoices")
		g.kill()
		w.start()
		w.contains("another's tap", w.tg.Click(owner, prompt, "Keep it").Toast(), "not yours")
		equal(w, "the tap", w.tg.Click(member, prompt, "Keep it").Toast(), "Kept.")
		w.contains("a second tap", w.tg.Click(member, prompt, "Keep it").Toast(), "already settled")

		w.reply(member, "/new", "Started a new")
		load := modeltest.Use("skill", `{"name": "file-invoices"}`)
		later := w.playTurn(member, "here is another one", load)
		w.contains("a later conversation", later.Text("system")+later.LastText("tool"), "- file-invoices: File an invoice", "2. Put it in Walrus.")
		w.lacks("the owner's conversation", w.playTurn(owner, "file this invoice", load).Body, "Walrus", "File an invoice")
		w.contains("the usage", w.reply(member, "/usage", "This month"), "cheap-model (learning)")
		w.reply(member, "/learned", "file-invoices, version 1")
		w.tg.Click(member, w.prompt(member, "I have kept"), "Undo").Toast()
		w.lacks("the prompt after Undo", w.ask(member).Text("system"), "file-invoices")
	})
}

func TestAMalformedProposalChangesNothingAndALongTaskMendsItsSkill(t *testing.T) {
	w := onSQLite(t)
	w.write(".ohmo/skills/tidy.md", "Sort the files.")
	reviewer := w.withReviewer()
	reviewer.Queue(modeltest.Say(`{"name": "../soul", "description": "d", "text": "t"}`), modeltest.Say(`{"name": "tidy", "text": "Leave the Walrus folder."}`))
	w.start()
	w.playTurn(owner, "From now on, sort my files by size")
	reviewer.Wait(1)
	w.eventually("the cost", func() bool { return strings.Contains(w.succeeds("usage"), "learning") })
	w.reply(owner, "/learned", "taught me no skill yet")
	load := modeltest.Use("skill", `{"name": "tidy"}`)
	steps := []modeltest.Reply{load}
	for _, pattern := range strings.Fields("a b c d e f") {
		steps = append(steps, modeltest.Use("glob", map[string]string{"pattern": pattern}))
	}
	w.playTurn(owner, "tidy up", steps...)
	w.tg.Click(owner, w.prompt(owner, "Keep tidy"), "Keep it").Toast()
	w.contains("the mended skill", w.playTurn(owner, "again", load).LastText("tool"), "Sort the files.", "Leave the Walrus folder.")
	console := caller{w: w, address: w.address()}.signedIn(w.link())
	console.setup(200, "GET", "skills", "", `"learned":[{"name":"tidy"`, "Leave the Walrus folder.")
	equal(w, "the skill's file", w.read(".ohmo/skills/tidy.md"), "Sort the files.")
	w.reply(owner, "/learned remove tidy", "brings it back")
	w.lacks("the skill without its corrections", w.playTurn(owner, "once more", load).LastText("tool"), "Walrus")
	w.reply(owner, "/learned undo tidy", "back at version 1")
	w.reply(owner, "/learned tidy", "Leave the Walrus folder.")
}
