import { call, get } from "../api.js";
import { h } from "../dom.js";
import { facts, time } from "../format.js";
import { badge, button, destroy, dialog, empty, field, fold, link, live, order, page, problem, titled } from "../parts.js";
import { t } from "../words.js";

const ended = ["completed", "merged", "failed", "rejected"];
const columns = [
  [t("Queued"), (card) => card.state === "queued"],
  [t("Under way"), (card) => card.state !== "queued" && !ended.includes(card.state)],
  [t("Ended"), (card) => ended.includes(card.state)],
];

export function autopilot(view) {
  const body = page(view, t("Autopilot"), t("Each repository's cards, on their way to pull requests."));
  live(view, body, "autopilot", ({ queues }) =>
    queues.length ? queues.map(queue) : empty("autopilot", t("No repository has a queue"), t("Begin one with `/autopilot add` in a chat, or with `ohmo autopilot add` in the repository.")));
}

function queue(q) {
  const path = "autopilot/" + q.id;
  const add = () => void dialog(t("New card"), [
    field(t("Title"), h("input.kept", { name: "title", required: true, autocomplete: "off" })),
    field(t("Details"), h("textarea.kept", { name: "body", rows: 6 })),
  ], { verb: t("Queue"), submit: (idea) => call("POST", path + "/cards", idea) });
  return h("section.stack.tight",
    h("div.actions", h("h2.repository", q.dir), button(t("New card"), add, { key: path }), order(t("Run the next"), path + "/run-next")),
    q.trouble && problem(q.trouble),
    h("div.board", columns.map(([name, belongs]) => {
      const cards = q.cards.filter(belongs);
      return h("div.lane", h("h3", name, h("span.muted", cards.length)), cards.map((c) => card(c, `${path}/cards/${encodeURIComponent(c.name)}`)));
    })),
    q.journal.length > 0 && fold(path, t("Journal"), q.journal.map((line) => h("div.entry-line", time(line.at), h("span.verbatim", line.text)))),
  );
}

const pull = (c) => /^https?:/.test(c.url) && h("a", { href: c.url, target: "_blank", rel: "noopener noreferrer" }, t("Pull request {0}", c.pull));

async function open(path) {
  const c = await get(path);
  dialog(c.title, [
    h("div.actions", badge(c.state), facts(c.name, c.origin, c.branch, pull(c))),
    h("p.verbatim", c.body || t("It has no details.")),
    c.note && h("p.verbatim.muted", c.note),
    c.task && h("a", { href: link("conversations/" + c.task) }, t("See its present step")),
  ]);
}

function card(c, path) {
  return h("article.card.stack.tight",
    h("div", titled(c.title, badge(c.state)), facts(c.name, c.origin, pull(c))),
    c.note && h("p.verbatim.muted", c.note),
    h("div.actions",
      button(t("Open"), () => open(path), { key: path }),
      c.state === "queued" && order(t("Start"), path + "/start"),
      !ended.includes(c.state) && destroy(t("Drop"), c.name, t("Work on it stops. What it has pushed stays."), () => call("POST", path + "/drop")),
      (c.state === "failed" || c.state === "rejected") && order(t("Retry"), path + "/retry"),
    ),
  );
}
