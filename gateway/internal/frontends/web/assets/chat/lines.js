// The messages and tool calls of the conversation, in the order of their ids.
import { get } from "../api.js";
import { fill, h, icon, redraw } from "../dom.js";
import { time } from "../format.js";
import { markdown } from "../markdown.js";
import { choices } from "../parts.js";
import { t } from "../words.js";
import { attachment } from "./attachments.js";

export function lineLog(signal) {
  const element = h("div.lines", { role: "log", "aria-label": t("Messages") });
  const shown = new Map();

  function put(line) {
    const article = shown.get(line.id)?.article ??
      element.insertBefore(h("article.line", { "data-id": line.id }), [...element.children].find((other) => Number(other.dataset.id) > line.id) ?? null);
    if (line.deleted) {
      article.remove();
      shown.delete(line.id);
      return;
    }
    shown.set(line.id, { line, article });
    article.className = `line ${line.from}${line.preview ? " draft" : ""}${line.buttons ? " asks" : ""}`;
    article.ariaBusy = String(Boolean(line.preview));
    // A line of progress is the label of the working sign.
    article.hidden = Boolean(line.preview && line.silent);
    redraw(article, line.call ? call(line, signal) : message(line, signal));
  }

  return {
    element,
    merge: (lines) => lines.forEach(put),
    lines: () => [...shown.values()].map(({ line }) => line).sort((a, b) => a.id - b.id),
    articleOf: (line) => shown.get(line.id).article,
    clear() {
      shown.clear();
      fill(element);
    },
  };
}

const files = (line, signal) => line.files && h("div.actions", line.files.map((file) => attachment(file, line.silent, signal)));

function message(line, signal) {
  return [
    h("div.bubble", line.from === "agent" ? markdown(line.tree) : line.text && h("p.verbatim", line.text), files(line, signal), choices(line.buttons)),
    h("div.facts", h("span.unseen", line.from === "agent" ? "ohmo" : t("You")), line.at && time(line.at)),
  ];
}

function call(line, signal) {
  const { title, running, failed } = line.call;
  const output = h("pre", { tabindex: 0 }, line.text || (running ? t("Working…") : t("No output.")));
  const readAll = () => line.clipped && get("chat/output/" + line.id, signal).then(
    ({ text }) => fill(output, text),
    (error) => fill(output, line.text, "…\n\n", error.message),
  );
  const mark = running ? h("span.spinner", { role: "img", "aria-label": t("Working…") }) : failed ? h("span.badge.bad", t("Failed")) : icon("done");
  return [
    h("details.tool-call", { "data-key": "call", ontoggle: (event) => event.target.open && readAll() }, h("summary", { "data-key": "call" }, h("span.clipped", title), mark), output),
    files(line, signal),
  ];
}
