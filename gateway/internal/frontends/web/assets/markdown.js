// The gateway parses Markdown, with the grammar of the chat apps. This draws its tree.
import { h } from "./dom.js";

const plain = new Set(["p", "blockquote", "ul", "li", "hr", "code", "em", "strong", "del", "tr"]);

export const markdown = (tree = []) => h("div.prose", tree.map(draw));

function draw({ tag, text = "", href, info, children = [] }) {
  const content = [text, children.map(draw)];
  switch (tag) {
    case "a":
      // The title shows where a link really leads, whatever its label says.
      return /^(https?|mailto):/i.test(href) ? h("a", { href, title: href, target: "_blank", rel: "noopener noreferrer" }, content) : content;
    case "pre":
      return info === "diff" ? diff(text) : h("pre", text);
    case "ol":
      return h("ol", { start: info }, content);
    case "table":
      return h("div.scroller", h("table", content));
    case "th":
    case "td":
      return h(tag, { "data-align": info }, content);
  }
  if (/^h[1-6]$/.test(tag)) return h("h" + Math.min(6, Number(tag[1]) + 2), content);
  return plain.has(tag) ? h(tag, content) : content;
}

function diff(text) {
  const kinds = { "+": "span.added", "-": "span.removed", "@": "span.hunk" };
  const lines = text.replace(/\n$/, "").split("\n");
  const header = lines[0].startsWith("--- ") && lines[1]?.startsWith("+++ ") ? 2 : 0;
  return h("pre.diff", lines.map((line, i) => h(i < header ? "span.hunk" : (kinds[line[0]] ?? "span"), line + "\n")));
}
