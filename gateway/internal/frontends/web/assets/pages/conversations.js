import { fill, h } from "../dom.js";
import { capital, compact, cost, count, duration, facts, time } from "../format.js";
import { markdown } from "../markdown.js";
import { badge, empty, fold, link, live, page, pager, rows, titled } from "../parts.js";

const perPage = 50;

export function conversations(view) {
  if (view.id) return history(view);
  const offset = Number(view.query.get("offset"));
  const body = page(view, "Conversations", "Everyone's, the latest first. Open one to see what each turn did.");
  const at = (start) => link("conversations", { offset: Math.max(0, start) });
  live(view, body, "conversations?offset=" + offset, ({ conversations, more }) => [
    conversations.length ? rows(conversations, listing) : empty("conversations", "No conversations yet", "Say something in the chat, or to your bot."),
    pager(offset > 0 && at(offset - perPage), more && at(offset + perPage)),
  ]);
}

const place = (c) => (c.task ? "In the background" : capital(c.channel) + (c.group ? " group" : ""));

function listing(c) {
  return h("a.row", { href: link("conversations/" + c.id), "data-key": c.id },
    h("div.grow", titled(c.person, c.state !== "idle" && badge(c.state)), h("p.muted.clipped", c.last)),
    facts(place(c), time(c.at)),
  );
}

function history(view) {
  const path = "conversations/" + encodeURIComponent(view.id);
  const before = view.query.get("before");
  const about = h("span");
  const body = page(view, "Conversation", about, h("a.button", { href: link("conversations") }, "All conversations"));
  live(view, body, path + (before ? "?before=" + encodeURIComponent(before) : ""), (c) => {
    fill(about, `${c.person} · ${place(c)} · the latest turn first`);
    return [
      c.turns.length ? c.turns.toReversed().map((t, i) => turn(t, i === 0 && !before && c.state)) : empty("conversations", "Nothing here", "No turn has been taken yet."),
      pager(before && link(path), c.earlier && link(path, { before: c.earlier })),
    ];
  });
}

function turn(t, state) {
  const { usage } = t;
  const unusual = t.ending ? t.ending !== "answered" && t.ending : state !== "idle" && state;
  return h("article.card.turn",
    h("header", titled(time(t.at), unusual && badge(unusual)), facts(
      duration(t.took_ms),
      usage.calls > 0 && count(usage.calls, "model call"),
      usage.calls > 0 && `${compact(usage.input_tokens)} in, ${compact(usage.output_tokens)} out`,
      usage.calls > 0 && cost(usage),
    )),
    h("div.events", t.events.map((e, i) => event(e, `${t.seq}.${i}`))),
  );
}

function event(e, key) {
  if (e.kind === "call") {
    const summary = [h("code.clipped", h("strong", e.tool), " ", gist(e.arguments)), e.outcome && badge(e.outcome), facts(e.authority, e.outcome && duration(e.took_ms ?? 0))];
    return [h("div.who", "Tool"), h("div.call", fold(key, summary, h("pre", e.arguments), e.text && h("pre", e.text)))];
  }
  const who = { user: e.from || "Message", assistant: "ohmo" }[e.kind] ?? capital(e.kind);
  return [h("div.who", who), e.tree ? markdown(e.tree) : h("p.verbatim", e.text)];
}

// gist leaves out the names of a call's arguments. Those that were cut short are no longer JSON.
function gist(json) {
  try {
    return Object.values(JSON.parse(json)).map((value) => (typeof value === "string" ? value : JSON.stringify(value))).join(" ");
  } catch {
    return json;
  }
}
