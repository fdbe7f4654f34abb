// The files of a message.
import { request } from "../api.js";
import { h, icon } from "../dom.js";
import { codeBlock } from "../markdown.js";
import { button, problem } from "../parts.js";
import { t } from "../words.js";

// SVG is not among them, since it can hold scripts.
const pictures = new Map([["png", "png"], ["jpg", "jpeg"], ["jpeg", "jpeg"], ["gif", "gif"], ["webp", "webp"]]);
const recordings = new Map([
  ["ogg", "audio/ogg"], ["opus", "audio/ogg"], ["mp3", "audio/mpeg"], ["m4a", "audio/mp4"], ["wav", "audio/wav"],
  ["mp4", "video/mp4"], ["mov", "video/mp4"], ["webm", "video/webm"],
]);
const texts = new Set(["diff", "txt", "json", "md"]);

const read = (file, signal) => request("GET", "chat/files/" + encodeURIComponent(file.id), undefined, signal);

// A file's type is never the sender's to choose: as a page, it would share this origin.
async function addressOf(file, type, signal) {
  const url = URL.createObjectURL(new Blob([await (await read(file, signal)).blob()], { type }));
  signal.addEventListener("abort", () => URL.revokeObjectURL(url));
  return url;
}

// A silent line's text file is the detail of a long request. It is shown in full, since consent depends on it.
export function attachment(file, silent, signal) {
  if (!file.id) return h("span.attachment.gone", icon("file"), file.name);
  const save = async () => h("a", { href: await addressOf(file, "application/octet-stream", signal), download: file.name }).click();
  const element = h("div.attachment", button([icon("file"), file.voice ? t("Voice note") : file.name], save, { key: file.id }));
  const extension = file.name.split(".").pop().toLowerCase();
  const recording = file.voice ? recordings.get(extension)?.replace("video", "audio") : recordings.get(extension);
  // If there is no recording or picture, the button says why.
  if (recording) {
    const player = h(recording.split("/")[0], { controls: true, "aria-label": file.name, onloadedmetadata: () => element.prepend(player) });
    addressOf(file, recording, signal).then((url) => (player.src = url), () => {});
  }
  if (pictures.has(extension)) {
    const picture = h("img", { alt: file.name, onload: () => element.prepend(picture) });
    addressOf(file, "image/" + pictures.get(extension), signal).then((url) => (picture.src = url), () => {});
  }
  if (silent && texts.has(extension)) {
    element.classList.add("detail");
    read(file, signal).then((response) => response.text()).then(
      (text) => element.prepend(codeBlock(text, extension)),
      (error) => element.prepend(problem(t("{0} cannot be shown, so deny any request that it belongs to. {1}", file.name, error.message))),
    );
  }
  return element;
}
