// The gateway parses Markdown, with the grammar of the chat apps. This draws its tree.
import { fill, h } from "./dom.js";
import { highlight } from "./highlight.js";
import { t } from "./words.js";

const plain = new Set(["p", "blockquote", "ul", "li", "hr", "code", "em", "strong", "del", "tr"]);

export const markdown = (tree = []) => h("div.prose", tree.map(draw));

function draw({ tag, text = "", href, info, children = [] }) {
  const content = [text, children.map(draw)];
  switch (tag) {
    case "a":
      // The title shows where a link really leads, whatever its label says.
      return /^(https?|mailto):/i.test(href) ? h("a", { href, title: href, target: "_blank", rel: "noopener noreferrer" }, content) : content;
    case "pre":
      return codeBlock(text, info);
    case "ol":
      return h("ol", { start: info }, content);
    case "table":
      return h("div.scroller", { tabindex: 0 }, h("table", content));
    case "th":
    case "td":
      return h(tag, { "data-align": info }, h("div.cell", content));
  }
  if (/^h[1-6]$/.test(tag)) return h("h" + Math.min(6, Number(tag[1]) + 2), content);
  return plain.has(tag) ? h(tag, content) : content;
}

export function codeBlock(text, language) {
  const code = language === "diff" ? diff(text) : h("pre", { tabindex: 0 }, highlight(text, language));
  const label = h("span", { "aria-live": "polite" }, t("Copy"));
  async function copy() {
    try {
      await navigator.clipboard.writeText(text.replace(/\n$/, ""));
      fill(label, t("Copied"));
    } catch {
      // Over plain HTTP, only a selection can be copied.
      getSelection().selectAllChildren(code);
      fill(label, document.execCommand("copy") ? t("Copied") : t("Selected"));
    }
    setTimeout(() => fill(label, t("Copy")), 2000);
  }
  return h("div.code-block", h("div.code-bar", h("span.clipped", language), h("button.button.quiet", { type: "button", onclick: copy }, label)), code);
}

export function diff(text) {
  const kinds = { "+": "span.added", "-": "span.removed", "@": "span.hunk" };
  const lines = text.replace(/\n$/, "").split("\n");
  const header = lines[0].startsWith("--- ") && lines[1]?.startsWith("+++ ") ? 2 : 0;
  return h("pre.diff", { tabindex: 0 }, h("div", lines.map((line, i) => h(i < header ? "span.hunk" : (kinds[line[0]] ?? "span"), line + "\n"))));
}
