import { call, get, pause } from "../api.js";
import { fill, h } from "../dom.js";
import { facts, jpeg, time } from "../format.js";
import { button, empty, field, link, live, page, problem, row, rows, titled, toast } from "../parts.js";
import { t } from "../words.js";

const refreshEvery = 400;
const keys = ["Enter", "Backspace", "Delete", "Home", "End", "PageUp", "PageDown", "ArrowLeft", "ArrowUp", "ArrowRight", "ArrowDown"];

export function browser(view) {
  if (view.id) return takeOver(view);
  const body = page(view, t("Browser"), t("Where the agent's browser was last. Take over a page to sign in, enter a code or solve a captcha."));
  live(view, body, "browser", ({ pages }) =>
    pages.length ? rows(pages, listed) : empty("browser", t("No pages yet"), t("Those that the agent opens appear here.")));
}

const listed = (p) => row(
  [titled(p.title || p.host), facts(p.host, p.person, time(p.at))],
  h("a.button", { href: link("browser/" + p.id), "data-key": p.id }, t("Take over")),
);

// sender returns a function that passes inputs on in order, one request at a time.
function sender(path) {
  let waiting = [];
  let busy = false;
  return async (input) => {
    waiting.push(input);
    if (busy) return;
    for (busy = true; waiting.length > 0; ) {
      const inputs = waiting;
      waiting = [];
      await call("POST", path + "/input", { inputs }).catch((error) => toast(error.message, true));
    }
    busy = false;
  };
}

// livePicture is the page's picture, which takes the pointer and the keyboard.
function livePicture(send) {
  const picture = h("img.screen.live", { alt: t("The live page. Click it, and type"), tabindex: 0, draggable: "false" });
  const at = (kind, event) => {
    const box = picture.getBoundingClientRect();
    const scale = picture.naturalWidth / box.width;
    return { kind, x: (event.clientX - box.left) * scale, y: (event.clientY - box.top) * scale };
  };
  const on = (type, handle) => picture.addEventListener(type, handle, { passive: false });
  on("pointerdown", (event) => {
    picture.setPointerCapture(event.pointerId);
    send(at("down", event));
  });
  on("pointermove", (event) => event.buttons === 1 && send(at("move", event)));
  on("pointerup", (event) => send(at("up", event)));
  on("wheel", (event) => {
    event.preventDefault();
    send({ ...at("wheel", event), down: event.deltaY });
  });
  // Tab stays the console's, so that the keyboard can leave the picture.
  on("keydown", (event) => {
    const named = keys.includes(event.key);
    if (event.ctrlKey || event.metaKey || (!named && [...event.key].length > 1)) return;
    event.preventDefault();
    send({ kind: named ? "key" : "text", text: event.key });
  });
  return picture;
}

// controls work the page where there is no keyboard or wheel, and take what is pasted.
function controls(send) {
  const text = h("input", { name: "text", autocomplete: "off", autocapitalize: "off", spellcheck: "false" });
  const type = (event) => {
    event.preventDefault();
    send({ kind: "text", text: text.value });
    text.value = "";
  };
  const key = (name) => button(name, () => send({ kind: "key", text: name }));
  const scroll = (label, down) => button(label, () => send({ kind: "wheel", x: 500, y: 380, down }));
  return h("form.stack.tight", { onsubmit: type },
    field(t("Text for the page"), text, t("It goes to the field that you have clicked, and not into the chat.")),
    h("div.actions", h("button.button.primary", t("Type it")), ["Tab", "Enter", "Backspace"].map(key), scroll(t("Scroll up"), -500), scroll(t("Scroll down"), 500)),
  );
}

async function takeOver(view) {
  const path = "browser/" + encodeURIComponent(view.id);
  const send = sender(path);
  const [site, notice, picture] = [h("p.verbatim"), h("div"), livePicture(send)];
  page(view, t("Browser"), t("This is the agent's live page. When you are done, tell it so in the chat.")).append(site, notice, picture, controls(send));
  const ask = (message) => h("div.notice.stack.tight", h("p", message), h("div.actions", button(t("OK"), () => send({ kind: "accept" })), button(t("Cancel"), () => send({ kind: "dismiss" }))));
  view.signal.addEventListener("abort", () => URL.revokeObjectURL(picture.src));
  for (let last = {}; !view.signal.aborted; await pause(last.failed ? 10 * refreshEvery : refreshEvery, view.signal)) {
    const screen = await get(path, view.signal).catch((error) => ({ failed: error.message }));
    if (view.signal.aborted) return;
    fill(site, screen.site);
    if (screen.failed !== last.failed || screen.dialog !== last.dialog) fill(notice, screen.failed && problem(screen.failed), screen.dialog && ask(screen.dialog));
    if (screen.picture && screen.picture !== last.picture) {
      URL.revokeObjectURL(picture.src);
      picture.src = jpeg(screen.picture);
    }
    last = screen;
  }
}
