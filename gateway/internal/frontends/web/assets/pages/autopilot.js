import { call } from "../api.js";
import { h } from "../dom.js";
import { facts, time } from "../format.js";
import { badge, button, destroy, dialog, empty, field, fold, live, order, page, problem, titled } from "../parts.js";

const ended = ["completed", "merged", "failed", "rejected"];
const columns = {
  Queued: (card) => card.state === "queued",
  "Under way": (card) => card.state !== "queued" && !ended.includes(card.state),
  Ended: (card) => ended.includes(card.state),
};

export function autopilot(view) {
  const body = page(view, "Autopilot", "Each repository's cards, on their way to pull requests.");
  live(view, body, "autopilot", ({ queues }) =>
    queues.length ? queues.map(queue) : empty("autopilot", "No repository has a queue", "Begin one with `/autopilot add` in a chat, or with `ohmo autopilot add` in the repository."));
}

function queue(q) {
  const path = "autopilot/" + q.id;
  const add = () => dialog("New card", [
    field("Title", h("input", { name: "title", required: true, autocomplete: "off" })),
    field("Details", h("textarea", { name: "body", rows: 6 })),
  ], { verb: "Queue", submit: (idea) => call("POST", path + "/cards", idea) });
  return h("section.stack.tight",
    h("div.actions", h("h2.repository", q.dir), button("New card", add, { key: path }), order("Run the next", path + "/run-next")),
    q.trouble && problem(q.trouble),
    h("div.board", Object.entries(columns).map(([name, belongs]) => {
      const cards = q.cards.filter(belongs);
      return h("div.lane", h("h3", name, h("span.muted", cards.length)), cards.map((c) => card(c, `${path}/cards/${encodeURIComponent(c.name)}`)));
    })),
    q.journal.length > 0 && fold(path, "Journal", q.journal.map((line) => h("div.entry-line", time(line.at), h("span.verbatim", line.text)))),
  );
}

function card(c, path) {
  const pull = /^https?:/.test(c.url) && h("a", { href: c.url, target: "_blank", rel: "noopener noreferrer" }, "Pull request " + c.pull);
  return h("article.card.stack.tight",
    h("div", titled(c.title), facts(c.name, c.origin, pull)),
    c.note && h("p.verbatim.muted", c.note),
    h("div.actions",
      h("span.grow", badge(c.state)),
      !ended.includes(c.state) && destroy("Drop", c.name, "Work on it stops. What it has pushed stays.", () => call("POST", path + "/drop")),
      (c.state === "failed" || c.state === "rejected") && order("Retry", path + "/retry"),
    ),
  );
}
