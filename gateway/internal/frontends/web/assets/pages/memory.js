import { call, get } from "../api.js";
import { fill, h, redraw } from "../dom.js";
import { facts, locale, time } from "../format.js";
import { badge, button, destroy, dialog, empty, field, link, loading, page, pager, problem, row, rows, section, titled } from "../parts.js";
import { t } from "../words.js";

const perPage = 100;
const typingPause = 200;

// The page is read on demand and not followed, since reading a memory also indexes it.
export function memory(view) {
  const offset = Number(view.query.get("offset"));
  const holder = view.query.get("holder") ?? "";
  const notes = (id = "") => `memory/notes${id && "/" + id}?` + new URLSearchParams({ holder });
  const search = h("input.search", { type: "search", placeholder: t("Search notes and messages"), "aria-label": t("Search"), maxlength: 200, value: view.query.get("q") });
  const holders = h("select", { "aria-label": t("Whose memory"), hidden: true, onchange: () => (location.hash = link("memory", { holder: holders.value })) });
  const results = h("div.stack", loading());
  const body = page(view, t("Memory"), t("What ohmo remembers. Pinned notes are always recalled, and the rest when they match."),
    button(t("New note"), () => edit({}), { look: "primary" }));
  fill(body, h("div.actions", search, holders), results);

  let latest = 0;
  async function load() {
    const mine = ++latest;
    const q = search.value.trim();
    if (view.signal.aborted) return;
    // The search is in the address, so that Back returns to it.
    history.replaceState(null, "", link("memory", { holder, q, offset: q ? 0 : offset }));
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
    if (found.total === 0) return empty("memory", t("No notes yet"), t("Tell ohmo something worth keeping, or write a note yourself."));
    const at = (start) => link("memory", { holder, offset: Math.max(0, start) });
    return [section(found.total === 1 ? t("1 note") : t("{0} notes", found.total), rows(found.notes, note, t("There are no more."))), pager(offset > 0 && at(offset - perPage), found.more && at(offset + found.notes.length))];
  }

  const matches = (found) => [section(t("Notes"), rows(found.notes, note, t("No note matches."))), section(t("Past messages"), rows(found.messages, mention, t("No message matches.")))];

  function note(n) {
    return row(
      [titled(n.title, n.pinned && badge("pinned")), h("p.verbatim", n.text), facts("#" + n.id, time(n.updated_at), n.expires_at && h("strong", t("Expires on {0}", new Date(n.expires_at).toLocaleDateString(locale, { dateStyle: "medium" }))))],
      button(t("Edit"), () => edit(n), { key: "edit" + n.id }),
      destroy(t("Remove"), t("note #{0}", n.id), "ohmo stops recalling it. Messages that say the same stay.", () => call("DELETE", notes(n.id))),
    );
  }

  function edit({ id, version, title = "", text = "", pinned = false, expires_at: expires }) {
    const day = expires ? new Date(expires).toLocaleDateString("sv") : ""; // Swedish has the form that the field takes.
    const expiry = h("input", { type: "date", name: "day", value: day, disabled: pinned });
    dialog(id ? t("Edit note #{0}", id) : t("New note"), [
      field(t("Title"), h("input.kept", { name: "title", value: title, autocomplete: "off" })),
      field(t("Text"), h("textarea.kept", { name: "text", rows: 7, required: true, autofocus: true }, text)),
      h("label.check", h("input", { type: "checkbox", name: "pinned", checked: pinned, onchange: ({ target }) => (expiry.disabled = target.checked) }), t("Pinned")),
      field(t("Forget it after"), expiry, t("Leave this empty to keep it. A pinned note does not expire.")),
    ], {
      verb: t("Save"),
      async submit(form) {
        const end = !form.day ? undefined : form.day === day ? expires : new Date(form.day + "T23:59").toISOString();
        try {
          await call(id ? "PUT" : "POST", notes(id), { version, title: form.title, text: form.text, pinned: "pinned" in form, expires_at: end });
        } catch (error) {
          const now = error.status === 409 && (await get("memory?" + new URLSearchParams({ holder, q: "#" + id }))).notes.find((n) => n.id === id);
          if (now) [version, error.details] = [now.version, [h("p", t("It now reads as below. Save again to replace it with yours.")), h("pre", now.text)]];
          throw error;
        }
        return { text: t("Saved.") };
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
