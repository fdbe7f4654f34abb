import { fill, h } from "../dom.js";
import { t } from "../words.js";

// commandMenu completes a slash command while its name is being typed.
export function commandMenu(text, edited) {
  let matches = [];
  let chosen = 0;
  const element = h("div.commands", { id: "commands", role: "listbox", "aria-label": t("Commands"), tabindex: -1 });

  function draw() {
    fill(element, matches.map((command, i) => h("div", { id: "command-" + i, role: "option", "aria-selected": String(i === chosen), onclick: () => complete(command) },
      h("code", `/${command.name} ${command.usage}`), h("span.muted", command.description))));
    text.setAttribute("aria-activedescendant", matches.length ? "command-" + chosen : "");
    element.children[chosen]?.scrollIntoView({ block: "nearest" });
  }

  function complete(command) {
    text.value = `/${command.name} `;
    text.focus();
    edited();
  }

  return {
    element,
    known: [],
    offer() {
      const typed = /^\/(\S*)$/.exec(text.value)?.[1];
      matches = typed === undefined ? [] : this.known.filter(({ name }) => name.startsWith(typed));
      chosen = Math.max(0, matches.findIndex(({ name }) => name === typed));
      draw();
    },
    // press reports whether the key was the menu's.
    press(key) {
      if (matches.length === 0) return false;
      if (key === "Escape") matches = [];
      else if (key === "ArrowDown" || key === "ArrowUp") chosen = (chosen + (key === "ArrowDown" ? 1 : matches.length - 1)) % matches.length;
      else if (key === "Tab" || (key === "Enter" && text.value !== "/" + matches[chosen].name)) complete(matches[chosen]);
      else return false;
      draw();
      return true;
    },
  };
}
