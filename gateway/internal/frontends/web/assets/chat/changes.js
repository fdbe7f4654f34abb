// A card after each turn that changed files, with their diffs and Undo.
import { get } from "../api.js";
import { fill, h, redraw } from "../dom.js";
import { diff } from "../markdown.js";
import { button, problem } from "../parts.js";
import { t } from "../words.js";
import { command } from "./outgoing.js";

const maxTurns = 30;
// The last turn's diffs start unfolded if it has no more files than this.
const maxUnfolded = 3;

export function changedFiles(log, signal) {
  const cards = new Map();
  let latest = 0;

  function place(changes) {
    const lines = log.lines();
    const last = lines.findLastIndex((line) => line.call?.turn === changes.turn);
    if (last < 0) return;
    if (!cards.get(changes.turn)?.element.isConnected) cards.set(changes.turn, { element: h("section.card.changes", { "aria-label": t("Changed files") }) });
    const card = cards.get(changes.turn);
    if (card.drawn !== JSON.stringify(changes)) redraw(card.element, draw(changes, !card.drawn, signal));
    card.drawn = JSON.stringify(changes);
    const next = lines.slice(last).find((line) => line.from === "user" || line.call?.turn > changes.turn);
    const before = next ? log.articleOf(next) : null;
    if (!card.element.isConnected || card.element.nextSibling !== before) log.element.insertBefore(card.element, before);
  }

  return {
    async refresh() {
      const turns = [...new Set(log.lines().map((line) => line.call?.turn).filter(Boolean))].slice(-maxTurns);
      const asked = ++latest;
      if (turns.length === 0) return;
      // After a failure, the page's next update asks again.
      const answer = await get("chat/changes?turns=" + turns, signal).catch(() => undefined);
      if (asked === latest) answer?.turns.forEach(place);
    },
  };
}

function draw({ turn, files, total, undone, last }, isNew, signal) {
  const states = { added: ["good", t("Added")], changed: ["busy", t("Changed")], deleted: ["bad", t("Deleted")] };
  const unfolded = isNew && last && !undone && total <= maxUnfolded;
  const row = ({ path, state }) => {
    const body = h("div");
    const read = () => get(`chat/changes/${turn}?` + new URLSearchParams({ path }), signal).then(
      ({ text }) => fill(body, text ? diff(text) : h("p.muted", t("There is no text to compare: it is a folder, binary, too large or no longer kept."))),
      (error) => fill(body, problem(error.message)),
    );
    const cut = Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1;
    return h("details", { "data-key": path, open: unfolded, ontoggle: (event) => event.target.open && read() },
      h("summary", { "data-key": path, title: path }, h("strong", path.slice(cut)), h("span.clipped.grow", path.slice(0, cut)), h("span.badge." + states[state][0], states[state][1])),
      body,
    );
  };
  return [
    h("header",
      h("span.grow.title", total === 1 ? t("1 file changed") : t("{0} files changed", total), undone && h("span.badge", t("Undone"))),
      last && (undone ? button(t("Redo"), () => command("/redo"), { key: "undo" }) : button(t("Undo"), () => command("/undo"), { key: "undo" })),
    ),
    files.map(row),
    total > files.length && h("p.muted", t("… and {0} more", total - files.length)),
  ];
}
