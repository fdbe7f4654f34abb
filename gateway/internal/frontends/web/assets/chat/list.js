// The list of conversations, and the bar that opens it on a narrow screen.
import { get } from "../api.js";
import { fill, h, icon, redraw } from "../dom.js";
import { time } from "../format.js";
import { button, dialog, problem } from "../parts.js";
import { t } from "../words.js";
import { notificationSwitch } from "./notifications.js";
import { command } from "./outgoing.js";

const typingPause = 200;

// The search outlasts a visit to another page.
let query = "";

export function conversationList(signal, onChoice) {
  let state, drawnFor, typing;
  let listed = [];
  let latest = 0;
  const title = h("strong.clipped.grow");
  const items = h("div.items");
  const search = h("input", { type: "search", placeholder: t("Search"), "aria-label": t("Search conversations"), value: query, oninput: typed });
  const toggle = h("button.button.quiet.opener", { "aria-label": t("Your conversations"), "aria-expanded": "false", onclick: () => show(toggle.ariaExpanded !== "true") }, icon("history"));
  const startNew = button([icon("compose"), t("New")], () => leave("/new"), { look: "quiet", key: "new" });
  const bar = h("header.chat-bar", toggle, title, startNew);
  const element = h("nav.chat-list", { "aria-label": t("Your conversations"), onkeydown: (event) => event.key === "Escape" && (show(false), toggle.focus()) },
    search, items, notificationSwitch(),
  );

  const show = (shown) => (toggle.ariaExpanded = String(shown));

  function typed() {
    query = search.value;
    clearTimeout(typing);
    typing = setTimeout(load, typingPause);
  }

  // One conversation runs at a time, so leaving it ends its turn.
  async function leave(to) {
    const go = async () => {
      if (state !== "idle") await command("/stop");
      await command(to);
      show(false);
      onChoice();
    };
    if (state === "idle") await go();
    else dialog(t("Stop the work in this conversation?"), h("p", t("It has a turn under way, which ends if you leave it.")), { verb: t("Stop and leave"), look: "danger", submit: go });
  }

  function item({ number, title, at, current, excerpt }) {
    const label = [h("span.clipped", title), excerpt && excerpt !== title && h("span.excerpt", excerpt), time(at)];
    const row = button(label, () => (current ? void show(false) : leave("/resume " + number)), { look: "quiet", key: "conversation " + number });
    row.ariaCurrent = current ? "true" : null;
    return row;
  }

  async function load(before = "") {
    const asked = ++latest;
    try {
      const page = await get("chat/conversations?" + new URLSearchParams({ q: query, before }), signal);
      if (asked !== latest) return;
      listed = [...(before ? listed : []), ...page.conversations];
      redraw(items,
        listed.map(item),
        listed.length === 0 && h("p.muted", query.trim() ? t("No conversation matches.") : t("Your conversations will be listed here.")),
        page.earlier && button(t("Show more"), () => load(page.earlier)),
      );
    } catch (error) {
      drawnFor = undefined;
      if (!signal.aborted) fill(items, problem(error.message));
    }
  }

  return {
    bar,
    element,
    update(update) {
      state = update.state;
      fill(title, update.title || t("New conversation"));
      const now = [update.view, update.title, state === "idle"].join();
      if (drawnFor !== (drawnFor = now)) load();
    },
  };
}
