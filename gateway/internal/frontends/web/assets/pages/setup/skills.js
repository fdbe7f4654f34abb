// A skill is fetched and shown first, and only what was shown is installed.
import { h } from "../../dom.js";
import { facts } from "../../format.js";
import { button, destroy, dialog, empty, field, fold, live, row, rows, titled } from "../../parts.js";
import { t } from "../../words.js";
import { ask, change, trial } from "./change.js";
import { input } from "./controls.js";

export function skills(view, element) {
  live(view, element, "setup/skills", (answer) => [
    answer.problems.map((text) => h("div.notice.warn.verbatim", text)),
    answer.skills.length ? rows(answer.skills, skill) : empty("memory", t("No skills installed"), t("A skill teaches the agent how to do one kind of task.")),
    answer.learned.length > 0 && rows(answer.learned, learned),
    h("div.actions", button(t("Add skills"), add, { look: "primary" })),
  ]);
}

function skill(s) {
  return row(
    [titled(s.name), h("p.verbatim", s.description), s.unmet && h("p.reason", s.unmet), facts(s.source ?? t("Written here"), s.needs)],
    s.source && button(t("Update"), () => review({ update: s.name }), { key: "update " + s.name }),
    destroy(t("Remove"), s.name, t("The agent stops using it. If you wrote or edited it, a copy is kept."), () => change("DELETE", "skills/" + encodeURIComponent(s.name))),
  );
}

function learned(s) {
  return row([
    titled(s.name),
    h("p.verbatim", s.description),
    facts(t("You taught it"), s.persona, t("To remove it, send {0}", "/learned remove " + s.name)),
    fold(`learned ${s.persona ?? ""} ${s.name}`, t("Read {0}", s.name), h("pre", s.text)),
  ]);
}

function add() {
  trial(t("Add skills"), field(t("Source"), input("source", { required: true, placeholder: "https://github.com/owner/skills#name" }),
    t("A git address, or a folder or an archive on ohmo's machine. You see its skills before they are installed.")), review, t("Fetch"));
}

async function review(source) {
  const { digest, summary, texts } = await ask("skills/fetch", source);
  if (!digest) return { text: t("Everything is up to date.") };
  return dialog(t("Install this?"), [
    h("p.verbatim", summary),
    texts.map(({ name, text }) => fold(name, t("Read {0}", name), h("pre", text))),
    h("p.help", t("The agent follows a skill's instructions, so install only what you trust.")),
  ], { verb: t("Install"), submit: () => change("POST", "skills", { digest }) });
}
