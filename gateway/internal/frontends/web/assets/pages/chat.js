import { get, pause } from "../api.js";
import { changedFiles } from "../chat/changes.js";
import { lineLog } from "../chat/lines.js";
import { conversationList } from "../chat/list.js";
import { reportSeen } from "../chat/notifications.js";
import { fill, h, redraw } from "../dom.js";
import { compact, facts, sentence } from "../format.js";
import { button, link } from "../parts.js";
import { parts, t } from "../words.js";
import { composer } from "./composer.js";

const retryAfter = 2000;

export function chat(view) {
  const log = lineLog(view.signal);
  const changes = changedFiles(log, view.signal);
  const tail = h("div.tail");
  const head = h("div.earlier");
  const column = h("div.column", head, log.element, tail);
  const scroller = h("div.history", { tabindex: 0, role: "region", "aria-label": t("Conversation") }, column);
  const status = h("div.status");
  let atEnd = true;
  const input = composer(view.signal, () => (atEnd = true));
  const focus = () => matchMedia("(hover: hover)").matches && input.focus();
  const list = conversationList(view.signal, focus);
  fill(view.root, h("div.chat", h("h1.unseen", t("Chat")), list.bar, list.element, scroller, h("div.column.below", input.element, status)));
  focus();

  // The view follows new text unless the reader has scrolled up.
  let lastTop = 0;
  scroller.addEventListener("scroll", () => {
    atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40 || (atEnd && scroller.scrollTop >= lastTop);
    lastTop = scroller.scrollTop;
  });
  // What someone unfolds stays where it is.
  scroller.addEventListener("click", (event) => event.target.closest("summary") && (atEnd = false));
  const resizes = new ResizeObserver(() => atEnd && (scroller.scrollTop = scroller.scrollHeight));
  resizes.observe(column);
  resizes.observe(scroller);
  view.signal.addEventListener("abort", () => resizes.disconnect());

  // earlier is the first line shown, unless there is none before it.
  let earlier, viewName;
  function offerEarlier(page) {
    earlier = page.earlier;
    redraw(head, earlier && button(t("Show earlier messages"), showEarlier));
  }
  async function showEarlier() {
    const page = await get(`chat/current?before=${earlier}`, view.signal);
    if (page.view !== viewName) return;
    const fromEnd = scroller.scrollHeight - scroller.scrollTop;
    atEnd = false;
    log.merge(page.lines);
    offerEarlier(page);
    scroller.scrollTop = scroller.scrollHeight - fromEnd;
    changes.refresh();
  }
  const seen = reportSeen(view.signal);
  listen(view.signal, (update) => {
    if (update.whole) {
      atEnd ||= update.view !== viewName;
      viewName = update.view;
      log.clear();
      offerEarlier(update);
    }
    log.merge(update.lines.filter((line) => !earlier || line.id >= earlier));
    if (update.whole || update.state === "idle") changes.refresh();
    redraw(tail, update.no_model ? setUp(update.no_model) : !update.title && update.state === "idle" && log.lines().length < 2 && welcome(), activity(update, log.lines()));
    fill(status, facts(
      update.model,
      modeName(update.mode),
      update.tokens > 0 && t("{0} of {1} tokens", compact(update.tokens), compact(update.window)),
      update.tokens > 0 && update.cost,
      update.dir,
    ));
    input.update(update);
    list.update(update);
    seen(update);
  });
}

// listen follows the conversation by long polls. After an outage it reads the latest page again, since
// the database may be another.
async function listen(signal, show) {
  let last;
  while (!signal.aborted) {
    // Without a model, nothing in the chat would say that one has been set up, so that poll must not wait.
    const since = last ? new URLSearchParams({ view: last.view, after: last.revision, stamp: last.no_model ? "" : last.stamp }) : "";
    const update = await get("chat/current?" + since, signal).catch(() => undefined);
    if (signal.aborted) return;
    if (update && JSON.stringify(update) !== JSON.stringify(last)) show(update);
    last = update;
    if (!update || update.no_model || document.hidden) await pause(update?.busy ? 200 : retryAfter, signal);
  }
}

const modeName = (mode) => ({ default: t("default mode"), plan: t("plan mode"), full_auto: t("full auto mode") })[mode] ?? mode;

// activity says what is going on that has no line of its own.
function activity({ state, busy, tasks = [] }, lines) {
  const progress = lines.findLast((line) => line.preview && line.silent);
  const words = (node) => (node.text ?? "") + (node.children ?? []).map(words).join("");
  const label = progress ? words({ children: progress.tree }).replace("⚙️", "") : t("Working…");
  return [
    state === "running" && h("div.working", { role: "status" }, h("i"), h("i"), h("i"), h("span.clipped", label)),
    state === "asleep" && h("div.notice", { role: "status" }, t("Waiting for the model to be available again.")),
    state === "parked" && !busy && !lines.some((line) => line.buttons) &&
      h("div.notice", parts("A request is waiting for you in {0}.", h("a", { href: link("approvals") }, t("Approvals")))),
    tasks.length > 0 && h("div.notice.background", { role: "status" }, h("span.grow", t("Running in the background: {0}", tasks.join(" · "))), h("a", { href: link("tasks") }, t("Tasks"))),
  ];
}

function welcome() {
  return h("div.welcome",
    h("img", { src: "/assets/icon.svg", alt: "" }),
    h("h2", t("What shall we do?")),
    h("p.muted", parts("Ask a question, or hand over some work. Type {0} for the commands.", h("code", "/"))),
  );
}

function setUp(reason) {
  return h("section.card.stack.tight.setup",
    h("h2", t("ohmo needs a model")),
    h("div.notice.warn", sentence(reason)),
    h("div.actions", h("a.button.primary", { href: link("setup") }, t("Choose a model here"))),
    h("p.muted", parts("Or run {0} in a terminal. This page goes on by itself once there is a model.", h("code", "ohmo config"))),
  );
}
