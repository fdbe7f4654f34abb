import { call, get } from "../api.js";
import { fill, h } from "../dom.js";
import { button, dialog, link, loading, page, problem, tabs } from "../parts.js";
import { t } from "../words.js";

const purposes = {
  "soul.md": t("How ohmo behaves: its values, its tone and its limits."),
  "identity.md": t("Its name, and how it presents itself."),
  "user.md": t("What it should always know about you. Groups never see it."),
  "BOOTSTRAP.md": t("How it gets to know you at first. Empty it once that is done."),
  "heartbeat.md": t("What it checks by itself from time to time. While this is empty, it checks nothing."),
};

// unsaved keeps edits, by file, while other pages are shown.
const unsaved = new Map();
addEventListener("beforeunload", (event) => unsaved.size > 0 && event.preventDefault());

export async function persona(view) {
  const body = page(view, t("Persona"), t("The files that make ohmo who it is. A change applies from the next message."));
  fill(body, loading());
  try {
    const { files } = await get("persona", view.signal);
    const file = files.find(({ name }) => name === view.id) ?? files[0];
    fill(body, tabs(t("Files"), file.name, files.map(({ name }) => [name, link("persona/" + name)])), file.problem ? problem(file.problem) : editor(view, file));
  } catch (error) {
    fill(body, problem(error.message));
  }
}

function editor(view, file) {
  let { revision, text } = unsaved.get(file.name) ?? file;
  const area = h("textarea.document", { "aria-label": file.name, spellcheck: "false" }, text);
  const state = h("span.muted.grow");
  const conflict = h("div");
  const startOver = () => {
    unsaved.delete(file.name);
    return persona(view);
  };
  const discard = button(t("Discard"), () => void dialog(t("Discard your changes?"), h("p", t("The file stays as it is saved.")), { verb: t("Discard"), look: "danger", submit: startOver }));
  const save = button(t("Save"), store, { look: "primary" });

  async function store() {
    try {
      file = await call("PUT", "persona/" + file.name, { text: area.value, revision });
    } catch (error) {
      if (error.status !== 409) throw error;
      return compare(error.message);
    }
    revision = file.revision;
    fill(conflict);
    track();
    return { text: t("Saved.") };
  }

  // compare shows the file as it now is. Having seen that, the reader may save over it.
  async function compare(reason) {
    file = (await get("persona")).files.find(({ name }) => name === file.name);
    revision = file.revision;
    track();
    fill(conflict, h("div.notice.warn.stack.tight", { role: "alert" },
      h("p", reason, " ", t("This is what it now holds. Your text is in the box below: change it as you like and save it, or take this.")),
      h("pre.output", { tabindex: 0 }, file.text),
      h("div.actions", button(t("Keep mine"), store), button(t("Take this one"), startOver)),
    )).scrollIntoView({ block: "nearest" });
  }

  function track() {
    discard.hidden = area.value === file.text;
    if (discard.hidden) unsaved.delete(file.name);
    else unsaved.set(file.name, { revision, text: area.value });
    fill(state, !discard.hidden && t("Not saved yet"));
  }

  area.addEventListener("input", track);
  area.addEventListener("keydown", (event) => {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    save.click();
  });
  track();
  return h("div.stack.tight", h("p.muted", purposes[file.name]), conflict, area, h("div.actions.savebar", state, discard, save));
}
