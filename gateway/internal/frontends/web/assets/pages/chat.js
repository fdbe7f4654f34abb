import { get, pause, request } from "../api.js";
import { fill, h, icon, redraw } from "../dom.js";
import { compact, facts, sentence, time } from "../format.js";
import { markdown } from "../markdown.js";
import { button, choices, link } from "../parts.js";
import { composer } from "./composer.js";

const retryAfter = 2000;

export function chat(view) {
  const log = h("div.lines", { role: "log", "aria-label": "Messages" });
  const tail = h("div.tail");
  const head = h("div.earlier");
  const column = h("div.column", head, log, tail);
  const scroller = h("div.history", column);
  const status = h("div.status");
  let atEnd = true;
  const input = composer(() => (atEnd = true));
  fill(view.root, h("div.chat", h("h1.unseen", "Chat"), scroller, h("div.column", input.element, status)));
  if (matchMedia("(hover: hover)").matches) input.focus();

  // The view follows new text unless the reader has scrolled up.
  let lastTop = 0;
  scroller.addEventListener("scroll", () => {
    atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40 || (atEnd && scroller.scrollTop >= lastTop);
    lastTop = scroller.scrollTop;
  });
  const resizes = new ResizeObserver(() => atEnd && (scroller.scrollTop = scroller.scrollHeight));
  resizes.observe(column);
  resizes.observe(scroller);
  view.signal.addEventListener("abort", () => resizes.disconnect());

  const shown = new Map();
  // earlier is the first line shown, or 0 if there is none before it.
  let earlier = 0;
  function offerEarlier(page) {
    earlier = page.earlier ?? 0;
    redraw(head, earlier > 0 && button("Show earlier messages", showEarlier));
  }
  async function showEarlier() {
    const page = await get(`chat?tree=true&before=${earlier}`, view.signal);
    const fromEnd = scroller.scrollHeight - scroller.scrollTop;
    atEnd = false;
    merge(log, shown, page.lines, false, view.signal);
    offerEarlier(page);
    scroller.scrollTop = scroller.scrollHeight - fromEnd;
  }
  listen(view.signal, (update, whole) => {
    if (whole) offerEarlier(update);
    merge(log, shown, update.lines.filter((line) => line.id >= earlier), whole, view.signal);
    const asksHere = [...shown.values()].some(({ line }) => line.buttons);
    redraw(tail,
      update.no_model ? setUp(update.no_model) : shown.size === 0 && welcome(),
      update.busy && h("div.working", { role: "status", "aria-label": "Working" }, h("i"), h("i"), h("i")),
      update.state === "parked" && !update.busy && !asksHere && h("div.notice", "A request is waiting for you in ", h("a", { href: link("approvals") }, "Approvals"), "."),
    );
    fill(status, facts(
      update.model,
      update.mode && `${update.mode.replace("_", " ")} mode`,
      update.tokens > 0 && `${compact(update.tokens)} of ${compact(update.window)} tokens`,
      update.tokens > 0 && update.cost,
      update.dir,
    ));
    input.update(update);
  });
}

// listen follows the chat by long polls. After an outage it reads the latest page again, since
// the database may be another.
async function listen(signal, show) {
  let last;
  while (!signal.aborted) {
    // Without a model, nothing in the chat would say that one has been set up.
    const since = last ? `&after=${last.revision}` + (last.no_model ? "" : `&busy=${last.busy}`) : "";
    const update = await get("chat?tree=true" + since, signal).catch(() => undefined);
    if (signal.aborted) return;
    if (update && JSON.stringify(update) !== JSON.stringify(last)) show(update, !last);
    last = update;
    if (!update || update.no_model || document.hidden) await pause(update?.busy ? 200 : retryAfter, signal);
  }
}

function merge(log, shown, lines, whole, signal) {
  if (whole) {
    shown.clear();
    fill(log);
  }
  for (const line of lines) {
    const element = shown.get(line.id)?.element ??
      log.insertBefore(h("article.line", { "data-id": line.id }), [...log.children].find((other) => Number(other.dataset.id) > line.id) ?? null);
    if (line.deleted) {
      element.remove();
      shown.delete(line.id);
      continue;
    }
    shown.set(line.id, { line, element });
    element.className = `line ${line.from}${line.preview ? " draft" : ""}${line.buttons ? " asks" : ""}`;
    element.ariaBusy = String(Boolean(line.preview));
    redraw(element,
      h("div.bubble",
        line.from === "agent" ? markdown(line.tree) : line.text && h("p.verbatim", line.text),
        line.files && h("div.actions", line.files.map((file) => attachment(file, signal))),
        choices(line.buttons),
      ),
      h("div.facts", h("span.unseen", line.from === "agent" ? "ohmo" : "You"), time(line.at)),
    );
  }
}

// SVG is not among them, since it can hold scripts.
const pictures = new Map([["png", "png"], ["jpg", "jpeg"], ["jpeg", "jpeg"], ["gif", "gif"], ["webp", "webp"]]);
const recordings = new Map([
  ["ogg", "audio/ogg"], ["opus", "audio/ogg"], ["mp3", "audio/mpeg"], ["m4a", "audio/mp4"], ["wav", "audio/wav"],
  ["mp4", "video/mp4"], ["mov", "video/mp4"], ["webm", "video/webm"],
]);

// A file's type is never the sender's to choose: as a page, it would share this origin.
async function fetchFile(file, type, signal) {
  const response = await request("GET", "chat/files/" + encodeURIComponent(file.id), undefined, signal);
  const url = URL.createObjectURL(new Blob([await response.blob()], { type }));
  signal.addEventListener("abort", () => URL.revokeObjectURL(url));
  return url;
}

function attachment(file, signal) {
  const save = async () => h("a", { href: await fetchFile(file, "application/octet-stream", signal), download: file.name }).click();
  const element = h("div.attachment", button([icon("file"), file.name], save, { key: file.id }));
  const extension = file.name.split(".").pop().toLowerCase();
  const recording = recordings.get(extension);
  if (recording) {
    const player = h(recording.split("/")[0], { controls: true, "aria-label": file.name, onloadedmetadata: () => element.prepend(player) });
    fetchFile(file, recording, signal).then((url) => (player.src = url), () => {});
  }
  const format = pictures.get(extension);
  if (format) {
    const picture = h("img", { alt: file.name, onload: () => element.prepend(picture) });
    // If there is no picture, the button says why.
    fetchFile(file, "image/" + format, signal).then((url) => (picture.src = url), () => {});
  }
  return element;
}

function welcome() {
  return h("div.welcome",
    h("img", { src: "/assets/icon.svg", alt: "" }),
    h("h2", "What shall we do?"),
    h("p.muted", "Ask a question, or hand over some work. Type ", h("code", "/"), " for the commands."),
  );
}

function setUp(reason) {
  return h("section.card.stack.tight.setup",
    h("h2", "ohmo needs a model"),
    h("div.notice.warn", sentence(reason)),
    h("p", h("strong", "With the wizard."), " In another terminal, choose a provider and give its key, or log in to a subscription:"),
    h("pre", "ohmo config"),
    h("p", h("strong", "Or with a key."), " Stop the gateway, and start it with ", h("code", "OPENAI_API_KEY"), " or ", h("code", "ANTHROPIC_API_KEY"), " set:"),
    h("pre", "OPENAI_API_KEY=… ohmo gateway run"),
    h("p.muted", "In a clone, write ", h("code", "go run ./cmd/ohmo"), " for ", h("code", "ohmo"), ". This page goes on by itself once there is a model."),
  );
}
