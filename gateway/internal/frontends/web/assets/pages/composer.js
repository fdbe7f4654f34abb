// The box that messages are written in. What is typed stays until the gateway has accepted it.
import { call } from "../api.js";
import { fill, h, icon } from "../dom.js";
import { button, problem } from "../parts.js";

const maxFiles = 10;
const maxBytes = 50 << 20;
const draftKey = "ohmo.draft";

const newID = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

const post = (id, text, files = []) => call("POST", "chat/messages", { id, text, files, timezone: Intl.DateTimeFormat().resolvedOptions().timeZone, language: navigator.language });

function encode(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, data: reader.result.split("base64,")[1] ?? "" });
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });
}

export function composer(onSend) {
  // The id lasts as long as the content does, so that a second try is taken once.
  let id = newID();
  let files = [];
  const text = h("textarea", { rows: 1, placeholder: "Message ohmo", "aria-label": "Message", "aria-controls": "commands" }, sessionStorage.getItem(draftKey));
  const picker = h("input", { type: "file", multiple: true, hidden: true, onchange: () => attach(picker.files) });
  const chips = h("div.actions");
  const failure = h("div");
  const commands = commandMenu(text, edited);
  const stop = button(icon("stop"), async () => void (await post(newID(), "/stop")), { key: "stop" });
  Object.assign(stop, { ariaLabel: "Stop", title: "Stop", hidden: true });
  const element = h("form.composer", { onsubmit: send }, commands.element, failure, chips, h("div.entry",
    h("button.button.quiet", { type: "button", "aria-label": "Attach files", title: "Attach files", onclick: () => picker.click() }, icon("add")),
    picker, text, stop,
    h("button.button.primary", { "aria-label": "Send", title: "Send" }, icon("send")),
  ));

  function edited() {
    id = newID();
    commands.offer();
    text.style.height = "auto";
    text.style.height = text.scrollHeight + "px";
    fill(failure);
    fill(chips, files.map((file) => h("button.button", { type: "button", "aria-label": "Remove " + file.name, onclick: () => keep(files.filter((other) => other !== file)) }, file.name, icon("close"))));
    try {
      sessionStorage.setItem(draftKey, text.value);
    } catch {
      // A text too long for the storage is still in the box.
    }
  }

  function keep(kept) {
    files = kept;
    edited();
    text.focus();
  }

  function attach(more) {
    const all = [...files, ...more];
    picker.value = "";
    if (all.length <= maxFiles && all.reduce((sum, file) => sum + file.size, 0) <= maxBytes) keep(all);
    else fill(failure, problem(`A message takes up to ${maxFiles} files, of ${maxBytes >> 20} MB together.`));
  }

  async function send(event) {
    event.preventDefault();
    if (text.readOnly || (!text.value.trim() && files.length === 0)) return;
    const sent = files;
    text.readOnly = true;
    onSend();
    try {
      await post(id, text.value, await Promise.all(sent.map(encode)));
      text.value = "";
      keep(files.filter((file) => !sent.includes(file)));
    } catch (error) {
      fill(failure, problem(error.passing ? "The gateway has not confirmed this message. Send it again: it is taken only once." : error.message));
    }
    text.readOnly = false;
  }

  text.addEventListener("input", edited);
  text.addEventListener("keydown", (event) => {
    // Enter also confirms a word in an input method, which Safari tells only by the code 229.
    if (event.isComposing || event.keyCode === 229) return;
    if (commands.press(event.key)) event.preventDefault();
    else if (event.key === "Enter" && !event.shiftKey) send(event);
  });
  text.addEventListener("paste", ({ clipboardData }) => clipboardData.types.includes("text/plain") || attach(clipboardData.files));
  element.addEventListener("dragover", (event) => event.preventDefault());
  element.addEventListener("drop", (event) => {
    if (event.dataTransfer.files.length === 0) return;
    event.preventDefault();
    attach(event.dataTransfer.files);
  });
  requestAnimationFrame(edited);

  return {
    element,
    focus: () => text.focus(),
    update(state) {
      stop.hidden = !state.busy;
      const first = commands.known.length === 0;
      commands.known = state.commands;
      if (first) commands.offer();
    },
  };
}

// commandMenu completes a slash command while its name is being typed.
function commandMenu(text, edited) {
  let matches = [];
  let chosen = 0;
  const element = h("div.commands", { id: "commands", role: "listbox", "aria-label": "Commands", tabindex: -1 });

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
