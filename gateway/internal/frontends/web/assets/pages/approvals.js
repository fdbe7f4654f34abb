import { call } from "../api.js";
import { h } from "../dom.js";
import { facts, jpeg, time } from "../format.js";
import { markdown } from "../markdown.js";
import { button, choices, empty, link, live, page, row, rows, section } from "../parts.js";

export function approvals(view) {
  const body = page(view, "Approvals", "What waits for your decision, from every chat. The first answer counts, wherever it is given.");
  const [waiting, given] = [h("div.stack"), h("div.stack")];
  body.append(waiting, given);
  live(view, waiting, "approvals", ({ approvals }) =>
    approvals.length ? approvals.map(request) : empty("approvals", "Nothing is waiting", "Commands and edits that need your consent appear here."));
  live(view, given, "permits", ({ permits }) =>
    section("Permits", rows(permits, permit, "None. “Allow for this task” gives one until the task is done, and a job has its own.")));
}

const permit = (p) => row(markdown(p.tree),
  p.keepable && button("Make lasting", () => call("POST", `permits/${p.id}/keep`), { key: "keep" + p.id }),
  button("Revoke", () => call("DELETE", "permits/" + p.id), { look: "danger", key: "permit" + p.id }));

function request(a) {
  return h("article.card.stack.tight.asks",
    facts(a.person, time(a.at), h("a", { href: link("conversations/" + a.conversation), "data-key": a.id }, "See the conversation")),
    a.picture && picture(a.picture),
    markdown(a.tree),
    choices(a.buttons),
    a.question && h("p.muted", "To answer in your own words, write in the chat where it was asked."),
  );
}

function picture(base64) {
  const src = jpeg(base64);
  return h("img.screen", { src, alt: "The page as it is now", onload: () => URL.revokeObjectURL(src) });
}
