// The controls of the set-up's forms.
import { fill, h } from "../../dom.js";
import { button } from "../../parts.js";
import { t } from "../../words.js";

const verbatim = { autocomplete: "off", autocapitalize: "off", autocorrect: "off", spellcheck: "false" };

export const input = (name, attributes) => h("input", { name, ...verbatim, ...attributes });

// hiddenInput is no password field, which browsers offer to save, and fill with another site's.
export const hiddenInput = (name, attributes) => h("input.secret", { name, ...verbatim, ...attributes });

export const area = (name, value = "", attributes = {}) => h("textarea", { name, rows: Math.min(8, value.split("\n").length + 1), ...verbatim, ...attributes }, value);

// select takes pairs of a value and a label.
export const select = (name, pairs, chosen) => h("select", { name }, pairs.map(([value, label]) => h("option", { value, selected: value === chosen }, label)));

export const check = (label, attributes) => h("label.check", h("input", { type: "checkbox", ...attributes }), label);

// depending is the part of a form that draw makes for a control's value.
export function depending(control, draw) {
  const element = h("div.stack.tight");
  const update = () => fill(element, draw(control.value));
  control.addEventListener("change", update);
  update();
  return element;
}

export const outside = (href, ...content) => h("a", { href, target: "_blank", rel: "noopener noreferrer" }, content);

// linked turns the web addresses in a text into links.
export const linked = (text) => text.split(/(https:\/\/[\w./?=&%+:-]*[\w/])/).map((piece, i) => (i % 2 ? outside(piece, piece) : piece));

// copyable shows a text with a button that copies it. Where the page may not do that, the button selects it.
export function copyable(text, look) {
  const shown = h("pre", { tabindex: 0, "data-key": text }, text);
  return h("div.copyable." + look, shown, button(t("Copy"), async () => {
    getSelection().selectAllChildren(shown);
    if (!navigator.clipboard) return undefined;
    await navigator.clipboard.writeText(text);
    return { text: t("Copied.") };
  }, { key: "copy " + text }));
}
