import { h } from "../dom.js";
import { facts, time } from "../format.js";
import { markdown } from "../markdown.js";
import { choices, empty, link, live, page } from "../parts.js";

export function approvals(view) {
  const body = page(view, "Approvals", "What waits for your decision, from every chat. The first answer counts, wherever it is given.");
  live(view, body, "approvals", ({ approvals }) =>
    approvals.length ? approvals.map(request) : empty("approvals", "Nothing is waiting", "Commands and edits that need your consent appear here."));
}

function request(a) {
  return h("article.card.stack.tight.asks",
    facts(a.person, time(a.at), h("a", { href: link("conversations/" + a.conversation), "data-key": a.id }, "See the conversation")),
    markdown(a.tree),
    choices(a.buttons),
    a.question && h("p.muted", "To answer in your own words, write in the chat where it was asked."),
  );
}
