// Forms for the keys of the configuration, which the gateway describes.
import { get } from "../../api.js";
import { fill, h } from "../../dom.js";
import { sentence } from "../../format.js";
import { button, field, problem, toast } from "../../parts.js";
import { parts, t } from "../../words.js";
import { change, progress, trial } from "./change.js";
import { area, check, hiddenInput, input, select } from "./controls.js";

// A secret is never shown, so an empty field keeps it, and a box of this name removes it.
const removal = (key) => "remove " + key.key;

// control is the field for a key. names has labels for its choices.
export function control(key, { names = {}, placeholder = key.default?.replaceAll("`", "") } = {}) {
  const usual = placeholder ? t("Default: {0}", names[placeholder] ?? { true: t("On"), false: t("Off") }[placeholder] ?? placeholder) : t("Not set");
  const options = (pairs) => select(key.key, [["", usual], ...pairs, ...(key.value && !pairs.some(([value]) => value === key.value) ? [[key.value, key.value]] : [])], key.value);
  const choices = key.choices ?? Object.keys(names);
  let element = input(key.key, { value: key.value, placeholder, inputmode: key.input === "number" && "decimal" });
  if (key.input === "bool") element = options([["true", t("On")], ["false", t("Off")]]);
  else if (choices.length > 0) element = options(choices.map((value) => [value, names[value] ?? value]));
  else if (key.input === "secret") element = hiddenInput(key.key, { placeholder: key.set ? "••••••••" : "" });
  else if (key.input === "lines") element = area(key.key, key.value, { placeholder: t("One to a line") });
  else if (key.input === "json" || key.value.includes("\n") || key.key === "system_prompt") element = area(key.key, key.value);
  element.disabled = Boolean(key.variable || key.fixed);
  return element;
}

// changed returns the values of a form that differ from those that it was drawn with.
export function changed(keys, values) {
  const same = (key) => values[key.key].replaceAll("\r\n", "\n") === key.value.replaceAll("\r\n", "\n");
  return Object.fromEntries(keys.filter((key) => key.key in values && (!same(key) || removal(key) in values)).map((key) => [key.key, values[key.key]]));
}

// setting is a row with a key's label, its meaning and its field.
export function setting(key, label, meaning, options) {
  const element = control(key, options);
  element.id = "key-" + encodeURIComponent(key.key);
  return h("div.row.setting",
    h("div",
      h("label", { for: element.id }, label),
      meaning && h("p.help", meaning),
      key.variable && h("p.help", parts("The variable {0} decides this.", h("code", key.variable))),
      key.fixed && !key.variable && h("p.help", sentence(t("A mistake would close this console, so change it with `ohmo config set`."))),
    ),
    h("div.stack.tight", element, key.input === "secret" && key.set && !element.disabled && check(t("Remove the saved one"), { name: removal(key) })),
  );
}

// keyForm fills an element with what draw makes of the keys, and saves those that are changed.
export async function keyForm(view, element, draw) {
  let listed;
  try {
    listed = await get("setup/keys", view.signal);
  } catch (error) {
    fill(element, problem(error.message));
    return;
  }
  const reload = () => view.signal.aborted || keyForm(view, element, draw);
  const [failure, waiting] = [h("div"), progress()];
  const save = h("button.button.primary", t("Save"));
  const bar = h("div.unsaved.stack.tight", { hidden: true }, failure,
    h("div.actions", h("div.grow", waiting.element, h("span.muted", t("Not saved yet"))), button(t("Discard"), reload), save));
  const form = h("form.stack", listed.warnings.map((warning) => h("div.notice.warn", sentence(warning))), draw(listed.keys, reload), bar);
  const values = () => changed(listed.keys, Object.fromEntries(new FormData(form)));
  form.addEventListener("input", () => (bar.hidden = Object.keys(values()).length === 0));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (bar.hidden) return;
    save.disabled = true;
    fill(failure);
    try {
      const { text } = await waiting.during(t("Saving…"), (say) => change("POST", "keys", { values: values() }, say));
      await reload();
      toast(text);
    } catch (error) {
      fill(failure, problem(error.message));
    }
    save.disabled = false;
  });
  const open = [...element.querySelectorAll("details[open]")].map((details) => details.dataset.key);
  fill(element, form);
  for (const details of form.querySelectorAll("details")) details.open = open.includes(details.dataset.key);
}

export function allKeys(view, element) {
  const search = input(undefined, { type: "search", placeholder: t("Search the keys"), "aria-label": t("Search the keys") });
  const list = h("div");
  search.addEventListener("input", () => narrow(list, search.value));
  let reloadList;
  fill(element, h("div.joined", search, button(t("Another key"), () => anotherKey(reloadList))), list);
  keyForm(view, list, (keys, reload) => {
    reloadList = reload;
    queueMicrotask(() => search.value && narrow(list, search.value));
    const sections = Map.groupBy(keys, ({ key, file }) => /^(?:channel_configs\.)?([^.]+)\./.exec(key)?.[1] ?? file);
    return h("div.card.rows", [...sections].map(([name, members]) => h("details.keys", { "data-key": name },
      h("summary", name, members.some((key) => key.set) && h("span.badge", t("{0} set", members.filter((key) => key.set).length))),
      members.map((key) => setting(key, h("code", key.key), key.meaning && h("span", { lang: "en" }, sentence(key.meaning)))),
    )));
  });
}

function narrow(list, typed) {
  const wanted = typed.trim().toLowerCase();
  for (const section of list.querySelectorAll("details")) {
    const rows = [...section.querySelectorAll(".setting")];
    for (const row of rows) row.hidden = !row.firstChild.textContent.toLowerCase().includes(wanted);
    section.hidden = rows.every((row) => row.hidden);
    section.open = wanted !== "";
  }
}

// anotherKey is for an entry that the file does not have yet, such as a model's price.
function anotherKey(reload) {
  trial(t("Another key"), [
    field(t("The key's name"), input("key", { required: true, placeholder: "prices.my-model.input" }), t("One with a name of your choice in it, such as a price or a trigger.")),
    field(t("Value"), input("value", { required: true })),
  ], async ({ key, value }, say) => {
    const answer = await change("POST", "keys", { values: { [key.trim()]: value } }, say);
    await reload();
    return answer;
  }, t("Save"));
}
