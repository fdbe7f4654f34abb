// The box that messages are written in, and above it those that the gateway has not confirmed yet.
import { commandMenu } from "../chat/commands.js";
import { dropFile, keepFile, record as stored, save, unsent } from "../chat/drafts.js";
import { command, discard, outgoing, retry, send, withdraw } from "../chat/outgoing.js";
import { record } from "../chat/recorder.js";
import { fill, h, icon, redraw } from "../dom.js";
import { button, problem } from "../parts.js";
import { t } from "../words.js";

const maxFiles = 10;
const maxBytes = 50 << 20;

const draft = () => stored("draft") ?? { text: "", files: [] };
const change = (changes) => save("draft", { ...draft(), ...changes });
const nameOf = (file) => (file.voice ? t("Voice note") : file.name);

function tool(name, label, action) {
  return Object.assign(button(icon(name), action, { look: "quiet", key: name }), { ariaLabel: label, title: label });
}

export function composer(signal, onSend) {
  let recording, clock;
  const text = h("textarea", { rows: 1, placeholder: t("Message ohmo"), "aria-label": t("Message"), "aria-controls": "commands" }, draft().text);
  const picker = h("input", { type: "file", multiple: true, hidden: true, onchange: () => attach(picker.files) });
  const [waiting, chips, failure] = [h("div.outgoing"), h("div.actions"), h("div")];
  const commands = commandMenu(text, edited);
  const timer = h("span.grow.timer", { role: "timer" });
  const stop = Object.assign(tool("stop", t("Stop"), () => command("/stop")), { hidden: true });
  const writing = h("div.controls", tool("add", t("Attach files"), () => picker.click()), picker, text, stop, tool("microphone", t("Record a voice note"), startRecording));
  const speaking = h("div.controls", { hidden: true },
    tool("close", t("Discard the recording"), () => recording.stop(false)), timer, tool("done", t("Finish the recording"), () => recording.stop()),
  );
  const sender = h("button.button.primary", { "aria-label": t("Send"), title: t("Send") }, icon("send"));
  const element = h("form.composer", { onsubmit: submit }, commands.element, waiting, failure, chips, h("div.entry", writing, speaking, sender));

  function fit() {
    commands.offer();
    text.style.height = "auto";
    text.style.height = text.scrollHeight + "px";
  }

  function edited() {
    fill(failure);
    change({ text: text.value });
    fit();
  }

  function draw() {
    const remove = (file) => {
      dropFile(file);
      change({ files: draft().files.filter((other) => other.key !== file.key) });
      text.focus();
    };
    redraw(chips, draft().files.map((file) => h("button.button", { type: "button", "data-key": file.key, "aria-label": t("Remove {0}", nameOf(file)), onclick: () => remove(file) }, nameOf(file), icon("close"))));
    redraw(waiting, outgoing().map((message) => pending(message, takeBack)));
  }

  function takeBack(message) {
    text.value = [message.text, text.value].filter(Boolean).join("\n");
    change({ files: [...message.files, ...draft().files] });
    withdraw(message);
    edited();
    text.focus();
  }

  function attach(more, voice) {
    const [added, all] = [[...more], [...draft().files, ...more]];
    picker.value = "";
    const fits = all.length <= maxFiles && all.reduce((sum, file) => sum + file.size, 0) <= maxBytes;
    fill(failure, !fits && problem(t("A message takes up to {0} files, of {1} MB together.", maxFiles, maxBytes >> 20)));
    // A recording cannot be picked again, so it is kept even past the limit.
    if (fits || voice) change({ files: [...draft().files, ...added.map((file) => keepFile(file, voice))] });
    if (!voice) text.focus();
  }

  async function startRecording() {
    const show = (on) => {
      [writing.hidden, speaking.hidden] = [on, !on];
      sender.focus();
    };
    recording = await record((file) => {
      recording = undefined;
      clearInterval(clock);
      show(false);
      attach(file ? [file] : [], true);
    });
    if (signal.aborted) return recording.stop(false);
    const tick = () => fill(timer, t("Recording {0}", new Date(Date.now() - recording.began).toISOString().slice(11, 19).replace(/^00:/, "")));
    clock = setInterval(tick, 250);
    tick();
    show(true);
  }

  async function submit(event) {
    event.preventDefault();
    // Someone who has spoken wants no keyboard.
    if (recording) await recording.stop();
    else text.focus();
    onSend();
    if (!text.value.trim() && draft().files.length === 0) {
      outgoing().filter((message) => message.failure).forEach((message) => retry(message.id));
      return;
    }
    send({ text: text.value, files: draft().files });
    text.value = "";
    save("draft");
    fill(failure);
    fit();
  }

  text.addEventListener("input", edited);
  text.addEventListener("keydown", (event) => {
    // Enter also confirms a word in an input method, which Safari tells only by the code 229.
    if (event.isComposing || event.keyCode === 229) return;
    // A touch keyboard has no Shift-Enter, so there Enter starts a line.
    const sends = event.ctrlKey || event.metaKey || (!event.shiftKey && !matchMedia("(pointer: coarse)").matches);
    if (commands.press(event.key)) event.preventDefault();
    else if (event.key === "Enter" && sends) submit(event);
  });
  text.addEventListener("paste", ({ clipboardData }) => clipboardData.types.includes("text/plain") || attach(clipboardData.files));
  element.addEventListener("dragover", (event) => event.preventDefault());
  element.addEventListener("drop", (event) => {
    if (event.dataTransfer.files.length === 0) return;
    event.preventDefault();
    attach(event.dataTransfer.files);
  });
  unsent.addEventListener("change", draw, { signal });
  unsent.addEventListener("elsewhere", () => text.value !== draft().text && ((text.value = draft().text), fit()), { signal });
  // A recording under way becomes part of the draft.
  signal.addEventListener("abort", () => recording?.stop());
  draw();
  requestAnimationFrame(fit);

  return {
    element,
    focus: () => text.focus(),
    update(update) {
      stop.hidden = update.state !== "running" && update.state !== "asleep";
      const first = commands.known.length === 0;
      commands.known = update.commands;
      if (first) commands.offer();
    },
  };
}

function pending(message, takeBack) {
  const { id, text, files, progress, failure } = message;
  const summary = h("span.clipped", [text, ...files.map(nameOf)].filter(Boolean).join(" · "));
  if (!failure) return h("div.pending.sending", summary, h("progress", { "aria-label": t("Sending"), value: progress }));
  return h("div.pending", summary, problem(failure), h("div.actions",
    button(t("Send again"), () => retry(id), { look: "primary", key: "again " + id }),
    button(t("Edit"), () => takeBack(message), { key: "edit " + id }),
    button(t("Do not send"), () => discard(message), { look: "danger", key: "discard " + id }),
  ));
}
