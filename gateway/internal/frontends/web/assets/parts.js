// The parts that pages are made of.
import { call, follow } from "./api.js";
import { fill, h, icon, redraw } from "./dom.js";
import { capital, sentence } from "./format.js";
import { t } from "./words.js";

export function toast(text, failed = false) {
  const element = h(failed ? "div.toast.bad" : "div.toast", sentence(text));
  document.getElementById("toasts").append(element);
  setTimeout(() => element.remove(), failed ? 9000 : 4000);
}

export const problem = (text) => h("div.notice.bad", { role: "alert" }, sentence(text));

// page lays out a heading, and returns the element for the content.
export function page(view, title, lead, ...tools) {
  const body = h("div.stack");
  fill(view.root, h("div.page", h("header.heading", h("div", h("h1", title), h("p.lead", lead)), h("div.actions", tools)), body));
  return body;
}

// live keeps an element drawn from a route. Through an outage it keeps what it has, faded,
// unless that is only true of the present.
export function live(view, element, path, draw, { present = false } = {}) {
  let drawn = false;
  fill(element, loading());
  follow(path, view.signal, (answer) => {
    drawn = true;
    element.classList.remove("stale");
    redraw(element, draw(answer));
  }, (error) => {
    if (error.passing && drawn && !present) return element.classList.add("stale");
    drawn = false;
    fill(element, problem(error.message));
  });
}

export const loading = () => h("p.muted.loading", t("Loading…"));

export const section = (title, ...content) => h("section.stack.tight", h("h2", title), content);

export const empty = (name, title, text) => h("div.empty", icon(name), h("h2", title), h("p", sentence(text)));

// rows is a card with a row for each item, or with the words for none.
export const rows = (items, draw, none) => h("div.card.rows", items.length ? items.map(draw) : h("p.row.muted", sentence(none)));

export const row = (content, ...actions) => h("div.row", h("div.grow", content), h("div.actions", actions));

export const titled = (...content) => h("div.title", content);

export const tile = (name, value) => h("div.card.tile", h("span.muted", name), h("strong", value));

export const fold = (key, summary, ...content) => h("details", { "data-key": key }, h("summary", { "data-key": key }, summary), content);

const tones = {
  good: ["connected", "completed", "succeeded", "merged", "admitted"],
  busy: ["running", "connecting", "preparing", "repairing", "verifying", "waiting_ci", "pr_open", "owner", "approver", "pinned"],
  warn: ["parked", "asked", "pending", "unknown", "lost", "unauthorised", "skipped", "cut_short", "interrupted"],
  bad: ["failing", "failed", "down", "blocked", "model_failed", "gave_up"],
};
const stateNames = {
  admitted: t("Admitted"), approver: t("Approver"), asked: t("Asked"), asleep: t("Waiting for the model"), blocked: t("Blocked"), compacted: t("Compacted"), completed: t("Completed"),
  connected: t("Connected"), connecting: t("Connecting"), cut_short: t("Cut short"), disabled: t("Disabled"), done: t("Done"), down: t("Down"), failed: t("Failed"),
  failing: t("Failing"), gave_up: t("Gave up"), interrupted: t("Interrupted"), killed: t("Stopped"), lost: t("Lost"), merged: t("Merged"),
  model_failed: t("Model failed"), not_run: t("Not run"), owner: t("Owner"), parked: t("Waiting"), paused: t("Paused"), pending: t("Retrying"), pinned: t("Pinned"),
  posted: t("Posted"), pr_open: t("In review"), preparing: t("Preparing"), queued: t("Queued"), ran_directly: t("Ran directly"), rejected: t("Rejected"),
  repairing: t("Repairing"), running: t("Running"), skipped: t("Skipped"), standby: t("Standby"), succeeded: t("Succeeded"), unauthorised: t("Unauthorised"),
  unknown: t("Outcome unknown"), verifying: t("Verifying"), waiting_ci: t("Waiting for CI"),
};

export function badge(state) {
  const tone = Object.keys(tones).find((name) => tones[name].includes(state)) ?? "plain";
  return h("span.badge." + tone, capital(stateNames[state] ?? state.replaceAll("_", " ")));
}

// button runs an action, one at a time, and shows its answer or its failure. It ignores
// the second half of a double click, and the pointer for its first settle milliseconds:
// those clicks were meant for what stood there before.
export function button(label, action, { look = "plain", key = label, settle = 0 } = {}) {
  const ready = performance.now() + settle;
  const element = h("button.button." + look, { type: "button", "data-key": key }, label);
  element.addEventListener("click", async (event) => {
    if (element.ariaDisabled === "true" || event.detail > 1 || (event.detail === 1 && performance.now() < ready)) return;
    element.ariaDisabled = "true";
    try {
      const answer = await action();
      if (answer?.text) toast(answer.text);
    } catch (error) {
      toast(error.message, true);
    }
    element.ariaDisabled = null;
  });
  return element;
}

// order is a button that posts to a route.
export const order = (label, path) => button(label, () => call("POST", path), { key: path });

// choices are the buttons of a prompt, as a chat app would show them.
export function choices(buttons = []) {
  const look = (data) => (/:(once|admitted)$/.test(data) ? "primary" : /:(deny|blocked)$/.test(data) ? "danger" : "plain");
  const press = ({ label, data }) => button(label, () => call("POST", "chat/clicks", { data }), { look: look(data), key: data, settle: 400 });
  return buttons.length > 0 && h("div.actions.choices", buttons.flat().map(press));
}

export function field(label, control, hint) {
  return h("label.field", h("span", label), control, hint && h("small", sentence(hint)));
}

// secretInput hides what is typed. It is no password field, which would drop a key's line ends, and which browsers offer to save.
export const secretInput = () => h("textarea.secret", { name: "value", rows: 2, required: true, autocomplete: "off", autocapitalize: "off", autocorrect: "off", spellcheck: "false" });

// unfinished holds, by title, the fields of class "kept" of the dialogs that a change of page has closed.
const unfinished = new Map();

// dialog shows a form until submit succeeds with its values, so a refusal loses nothing typed.
// With no submit, it only shows its content. It returns the element.
export function dialog(title, content, { verb, look = "primary", submit } = {}) {
  const failure = h("div");
  let typed = false;
  const finish = () => {
    typed = false;
    element.close();
  };
  const confirm = submit && h("button.button." + look, verb);
  const cancel = h("button.button", { type: "button", onclick: finish }, submit ? t("Cancel") : t("Close"));
  const form = h("form.stack.tight", { oninput: () => (typed = Boolean(submit)) }, h("h2", title), content, failure, h("div.actions.end", cancel, confirm));
  const prose = () => [...form.querySelectorAll("textarea[name].kept, input[name].kept")];
  const onclose = () => {
    element.remove();
    if (typed) unfinished.set(title, new Map(prose().map(({ name, value }) => [name, value])));
  };
  const onkeydown = (event) => {
    if (event.key !== "Escape" || !typed) return;
    event.preventDefault();
    fill(failure, h("div.notice", { role: "status" }, t("This is not saved yet. Cancel drops it.")));
  };
  const element = h("dialog", { "aria-label": title, onclose, onkeydown }, form);
  for (const control of unfinished.has(title) ? prose() : []) [control.value, typed] = [unfinished.get(title).get(control.name), true];
  unfinished.delete(title);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    confirm.disabled = true;
    try {
      const answer = await submit(Object.fromEntries(new FormData(form)));
      finish();
      if (answer?.text) toast(answer.text);
    } catch (error) {
      fill(failure, problem(error.message), error.details);
    }
    confirm.disabled = false;
  });
  document.getElementById("app").append(element);
  element.showModal();
  return element;
}

// destroy is a button that asks first.
export function destroy(verb, what, consequence, submit) {
  const ask = () => void dialog(t("{0} {1}?", verb, what), h("p", consequence), { verb, look: "danger", submit });
  return button(verb, ask, { look: "danger", key: verb + what });
}

// link returns the address of a page of the console.
export function link(path, query = {}) {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString();
  return `#/${path}${search && "?" + search}`;
}

// tabs takes pairs of a label and an address.
export function tabs(name, current, pairs) {
  return h("nav.tabs", { "aria-label": name }, pairs.map(([label, href]) => h("a", { href, "data-key": name + label, "aria-current": label === current && "page" }, label)));
}

export function pager(newer, older) {
  const step = (label, href) => href && h("a.button", { href, "data-key": label }, label);
  return Boolean(newer || older) && h("div.actions.end", step(t("Newer"), newer), step(t("Older"), older));
}
