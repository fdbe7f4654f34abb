import { call } from "../api.js";
import { h } from "../dom.js";
import { facts, jpeg, time } from "../format.js";
import { markdown } from "../markdown.js";
import { button, choices, empty, link, live, page, row, rows, section } from "../parts.js";
import { t } from "../words.js";

export function approvals(view) {
  const body = page(view, t("Approvals"), t("What waits for your decision, from every chat. The first answer counts, wherever it is given."));
  const [waiting, given] = [h("div.stack"), h("div.stack")];
  body.append(waiting, given);
  live(view, waiting, "approvals", ({ approvals }) =>
    approvals.length ? approvals.map(request) : empty("approvals", t("Nothing is waiting"), t("Commands and edits that need your consent appear here.")));
  live(view, given, "permits", ({ permits }) =>
    section(t("Permits"), rows(permits, permit, t("None. “Allow for this task” gives one until the task is done, and a job has its own."))));
}

const permit = (p) => row(markdown(p.tree),
  p.keepable && button(t("Make lasting"), () => call("POST", `permits/${p.id}/keep`), { key: "keep" + p.id }),
  button(t("Revoke"), () => call("DELETE", "permits/" + p.id), { look: "danger", key: "permit" + p.id }));

function request(a) {
  return h("article.card.stack.tight.asks",
    facts(a.person, time(a.at), h("a", { href: link("conversations/" + a.conversation), "data-key": a.id }, t("See the conversation"))),
    a.picture && picture(a.picture),
    markdown(a.tree),
    choices(a.buttons),
    a.question && h("p.muted", t("To answer in your own words, write in the chat where it was asked.")),
  );
}

function picture(base64) {
  const src = jpeg(base64);
  return h("img.screen", { src, alt: t("The page as it is now"), onload: () => URL.revokeObjectURL(src) });
}
