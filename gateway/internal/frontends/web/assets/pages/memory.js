import { call, get } from "../api.js";
import { fill, h, redraw } from "../dom.js";
import { count, facts, time } from "../format.js";
import { badge, button, destroy, dialog, empty, field, link, page, pager, problem, row, rows, section, titled } from "../parts.js";

const perPage = 100;
const typingPause = 200;

// The page is read on demand and not followed, since reading a memory also indexes it.
export function memory(view) {
  const offset = Number(view.query.get("offset"));
  const holder = view.query.get("holder") ?? "";
  const notes = (id = "") => `memory/notes${id && "/" + id}?` + new URLSearchParams({ holder });
  const search = h("input.search", { type: "search", placeholder: "Search notes and messages", "aria-label": "Search", maxlength: 200 });
  const holders = h("select", { "aria-label": "Whose memory", hidden: true, onchange: () => (location.hash = link("memory", { holder: holders.value })) });
  const results = h("div.stack");
  const body = page(view, "Memory", "What ohmo remembers. Pinned notes are always recalled, and the rest when they match.",
    button("New note", () => edit({}), { look: "primary" }));
  fill(body, h("div.actions", search, holders), results);

  let latest = 0;
  async function load() {
    const mine = ++latest;
    const q = search.value.trim();
    try {
      const found = await get("memory?" + new URLSearchParams({ holder, q, offset: q ? 0 : offset }), view.signal);
      if (mine !== latest) return;
      fill(holders, found.holders.map(({ id, name }) => h("option", { value: id, selected: id === found.holder }, name)));
      holders.hidden = found.holders.length < 2;
      redraw(results, q ? matches(found) : listing(found));
    } catch (error) {
      if (mine === latest) fill(results, problem(error.message));
    }
  }

  function listing(found) {
    if (found.total === 0) return empty("memory", "No notes yet", "Tell ohmo something worth keeping, or write a note yourself.");
    const at = (start) => link("memory", { holder, offset: Math.max(0, start) });
    return [section(count(found.total, "note"), rows(found.notes, note, "There are no more.")), pager(offset > 0 && at(offset - perPage), found.more && at(offset + perPage))];
  }

  const matches = (found) => [section("Notes", rows(found.notes, note, "No note matches.")), section("Past messages", rows(found.messages, mention, "No message matches."))];

  function note(n) {
    return row(
      [titled(n.title, n.pinned && badge("pinned")), h("p.verbatim", n.text), facts("#" + n.id, time(n.updated_at))],
      button("Edit", () => edit(n), { key: "edit" + n.id }),
      destroy("Remove", "note #" + n.id, "ohmo stops recalling it. Messages that say the same stay.", () => call("DELETE", notes(n.id))),
    );
  }

  function edit({ id, version, title = "", text = "", pinned = false }) {
    dialog(id ? "Edit note #" + id : "New note", [
      field("Title", h("input", { name: "title", value: title, autocomplete: "off" })),
      field("Text", h("textarea", { name: "text", rows: 7, required: true, autofocus: true }, text)),
      h("label.check", h("input", { type: "checkbox", name: "pinned", checked: pinned }), "Pinned"),
    ], {
      verb: "Save",
      async submit(form) {
        await call(id ? "PUT" : "POST", notes(id), { version, title: form.title, text: form.text, pinned: "pinned" in form });
        return { text: "Saved." };
      },
    });
  }

  let timer;
  search.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(load, typingPause);
  });
  addEventListener("changed", load, { signal: view.signal });
  // After a conflict, the note must open as it now is.
  document.addEventListener("close", load, { capture: true, signal: view.signal });
  load();
}

function mention(m) {
  return h("a.row", { href: link("conversations/" + m.conversation, { before: m.seq + 1 }) }, h("p.grow.verbatim", m.text), facts(time(m.at)));
}
