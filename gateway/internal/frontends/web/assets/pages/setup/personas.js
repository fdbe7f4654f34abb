import { call, get } from "../../api.js";
import { h } from "../../dom.js";
import { facts, sentence } from "../../format.js";
import { button, dialog, field, link, live, row, titled } from "../../parts.js";
import { t } from "../../words.js";
import { change } from "./change.js";
import { area, input } from "./controls.js";
import { changed, control } from "./keys.js";

export function personas(view, element) {
  live(view, element, "setup/personas", (answer) => [
    h("p.muted", sentence(t("Each persona has its own character, history and memory. Send `/persona NAME` in a chat to have it answer there."))),
    h("div.card.rows",
      row([titled("default"), facts(t("Answers wherever no other is chosen"))], h("a.button", { href: link("persona"), "data-key": "default" }, t("Edit its character"))),
      answer.personas.map((p) => persona(p, answer.profiles)),
    ),
    h("div.actions", button(t("Add a persona"), add, { look: "primary" })),
  ]);
}

function persona(p, profiles) {
  return row(
    [titled(p.name), p.problem && h("p.verbatim.reason", p.problem), facts(...p.keys.filter((key) => ["profile", "model"].includes(key.key)).map((key) => key.value))],
    button(t("Edit its character"), () => character(p.name), { key: "character " + p.name }),
    p.keys.length > 0 && button(t("Model and tools"), () => edit(p, profiles), { key: "edit " + p.name }),
  );
}

function add() {
  dialog(t("Add a persona"), field(t("Name"), input("name", { required: true, maxlength: 40 }), t("One word of letters, digits and dashes.")), {
    verb: t("Save"), submit: (values) => change("POST", "personas", values),
  });
}

async function character(name) {
  const of = "?" + new URLSearchParams({ of: name });
  const labels = { "identity.md": t("Who it is"), "soul.md": t("How it behaves") };
  const files = (await get("persona" + of)).files.filter((file) => labels[file.name]);
  dialog(name, files.map((file) => field(labels[file.name], area(file.name, file.text, { rows: 8, disabled: Boolean(file.problem) }), file.problem)), {
    verb: t("Save"),
    async submit(values) {
      for (const file of files.filter((f) => f.name in values && values[f.name].replaceAll("\r\n", "\n") !== f.text)) {
        Object.assign(file, await call("PUT", "persona/" + file.name + of, { text: values[file.name], revision: file.revision }));
      }
      return { text: t("Saved.") };
    },
  });
}

function edit({ name, keys }, profiles) {
  const labels = {
    profile: t("Service"), model: t("Model"), effort: t("How hard the model thinks"), working_dir: t("Working folder"),
    tools: t("The only tools that it may use"), denied_tools: t("Tools that it may not use"),
  };
  dialog(name, [
    h("p.muted", t("What is left empty is as for the default persona, but for the folder.")),
    keys.map((key) => field(labels[key.key] ?? key.key, control(key.key === "profile" ? { ...key, choices: profiles } : key))),
  ], { verb: t("Save"), submit: (values) => change("POST", "personas/" + encodeURIComponent(name), { values: changed(keys, values) }) });
}
