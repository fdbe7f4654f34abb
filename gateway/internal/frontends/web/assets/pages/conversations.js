import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { capital, compact, cost, duration, facts, time } from "../format.js";
import { markdown } from "../markdown.js";
import { badge, empty, fold, link, live, page, pager, problem, rows, titled } from "../parts.js";
import { t } from "../words.js";

const perPage = 50;

export function conversations(view) {
  if (view.id) return history(view);
  const offset = Number(view.query.get("offset"));
  const body = page(view, t("Conversations"), t("Everyone's, the latest first. Open one to see what each turn did."));
  const at = (start) => link("conversations", { offset: Math.max(0, start) });
  live(view, body, "conversations?offset=" + offset, ({ conversations, more }) => [
    conversations.length ? rows(conversations, listing) : empty("conversations", t("No conversations yet"), t("Say something in the chat, or to your bot.")),
    pager(offset > 0 && at(offset - perPage), more && at(offset + perPage)),
  ]);
}

const place = (c) => (c.task ? t("In the background") : c.group ? t("{0} group", capital(c.channel)) : capital(c.channel));

// Each speaker in a group has a conversation of their own.
const name = (c) => (c.group && c.title ? [c.title, h("span.muted", c.person)] : c.person);

function listing(c) {
  return h("a.row", { href: link("conversations/" + c.id), "data-key": c.id },
    h("div.grow", titled(name(c), c.state !== "idle" && badge(c.state)), h("p.muted.clipped", c.last)),
    facts(place(c), time(c.at)),
  );
}

function history(view) {
  const path = "conversations/" + encodeURIComponent(view.id);
  const before = view.query.get("before");
  const about = h("span");
  const body = page(view, t("Conversation"), about, h("a.button", { href: link("conversations") }, t("All conversations")));
  live(view, body, path + (before ? "?before=" + encodeURIComponent(before) : ""), (c) => {
    fill(about, [c.title, c.person, place(c), t("the latest turn first")].filter(Boolean).join(" · "));
    return [
      c.turns.length ? c.turns.toReversed().map((one, i) => turn(one, i === 0 && !before && c.state)) : empty("conversations", t("Nothing here"), t("No turn has been taken yet.")),
      pager(before && link(path), c.earlier && link(path, { before: c.earlier })),
    ];
  });
}

const spent = (usage) => usage.calls > 0 && [
  usage.calls === 1 ? t("1 model call") : t("{0} model calls", usage.calls),
  t("{0} in, {1} out", compact(usage.input_tokens), compact(usage.output_tokens)),
  cost(usage),
];

function turn(one, state) {
  const unusual = one.ending ? one.ending !== "answered" && one.ending : state !== "idle" && state;
  return h("article.card.turn",
    h("header", titled(time(one.at), unusual && badge(unusual)), facts(duration(one.took_ms), ...spent(one.usage) || [])),
    events(one, one.seq),
  );
}

const events = (one, key) => h("div.events", one.events.map((e, i) => event(e, `${key}.${i}`)), one.tasks?.map(delegated));

function delegated(task) {
  return [h("div.who", t("Delegated")), h("div.delegated",
    titled(h("a", { href: link("conversations/" + task.id), "data-key": "task" + task.id }, task.description), badge(task.state), facts(...spent(task.usage) || [])),
    events(task, "task" + task.id),
  )];
}

const speakers = { user: t("Message"), assistant: "ohmo", notice: t("Notice"), summary: t("Summary"), task: t("Task"), schedule: t("Schedule"), trigger: t("Trigger") };

function event(e, key) {
  if (e.kind === "call") return [h("div.who", t("Tool")), h("div.call", toolCall(e, key))];
  return [h("div.who", speakers[e.from || e.kind] ?? capital(e.from || e.kind)), e.tree ? markdown(e.tree) : h("p.verbatim", e.text)];
}

// toolCall fetches a long call when it is unfolded.
function toolCall(e, key) {
  const content = h("div.stack.tight");
  const show = (call) => fill(content, h("pre", call.arguments), call.text && h("pre", call.text));
  const summary = [h("code.clipped", h("strong", e.tool), " ", gist(e.arguments)), e.outcome && badge(e.outcome), facts(e.authority, e.outcome && duration(e.took_ms ?? 0))];
  const element = fold(key, summary, show(e));
  if (e.whole) element.addEventListener("toggle", () => element.open && get(e.whole).then(show, (error) => show(e).prepend(problem(error.message))));
  return element;
}

// gist leaves out the names of a call's arguments. Those that were cut short are no longer JSON.
function gist(json) {
  try {
    return Object.values(JSON.parse(json)).map((value) => (typeof value === "string" ? value : JSON.stringify(value))).join(" ");
  } catch {
    return json.replace(/^\{\s*"\w+":\s*"?/, "");
  }
}
