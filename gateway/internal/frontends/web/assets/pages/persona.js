import { call, get } from "../api.js";
import { fill, h } from "../dom.js";
import { button, link, page, problem, tabs } from "../parts.js";

const purposes = {
  "soul.md": "How ohmo behaves: its values, its tone and its limits.",
  "identity.md": "Its name, and how it presents itself.",
  "user.md": "What it should always know about you. Groups never see it.",
  "BOOTSTRAP.md": "How it gets to know you at first. Empty it once that is done.",
  "heartbeat.md": "What it checks by itself from time to time. While this is empty, it checks nothing.",
};

// unsaved keeps edits, by file, while other pages are shown.
const unsaved = new Map();
addEventListener("beforeunload", (event) => unsaved.size > 0 && event.preventDefault());

export async function persona(view) {
  const body = page(view, "Persona", "The files that make ohmo who it is. A change applies from the next message.");
  try {
    const { files } = await get("persona", view.signal);
    const file = files.find(({ name }) => name === view.id) ?? files[0];
    fill(body, tabs("Files", file.name, files.map(({ name }) => [name, link("persona/" + name)])), file.problem ? problem(file.problem) : editor(view, file));
  } catch (error) {
    fill(body, problem(error.message));
  }
}

function editor(view, file) {
  let { revision, text } = unsaved.get(file.name) ?? file;
  const area = h("textarea.document", { "aria-label": file.name, spellcheck: "false" }, text);
  const state = h("span.muted.grow");
  const discard = button("Discard", () => {
    unsaved.delete(file.name);
    return persona(view);
  });
  const save = button("Save", async () => {
    file = await call("PUT", "persona/" + file.name, { text: area.value, revision });
    revision = file.revision;
    track();
    return { text: "Saved." };
  }, { look: "primary" });

  function track() {
    discard.hidden = area.value === file.text;
    if (discard.hidden) unsaved.delete(file.name);
    else unsaved.set(file.name, { revision, text: area.value });
    fill(state, !discard.hidden && "Not saved yet");
  }

  area.addEventListener("input", track);
  area.addEventListener("keydown", (event) => {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    save.click();
  });
  track();
  return h("div.stack.tight", h("p.muted", purposes[file.name]), area, h("div.actions.savebar", state, discard, save));
}
