// Messages on their way. Each keeps its id until the gateway confirms it, so a second try is taken once.
import { call, session } from "../api.js";
import { language, t } from "../words.js";
import { allRecords, announce, contentOf, dropFile, newID, record, save } from "./drafts.js";

// A request that has moved no byte for so long is given up.
const stalledAfter = 45_000;

// tries has a message's progress from 0 to 1, or its failure. One with no entry is from before this page was loaded.
const tries = new Map();
let queue = Promise.resolve();

const fields = (id, text) => ({ id, text, timezone: Intl.DateTimeFormat().resolvedOptions().timeZone, language: language === "zh" ? "zh" : navigator.language });

// command passes any message that is still being uploaded.
export const command = async (text) => void (await call("POST", "chat/messages", fields(newID(), text)));

const unconfirmed = () => t("The gateway has not confirmed this message. Send it again: it is taken only once.");

export const outgoing = () => allRecords().filter(({ id }) => id).sort((a, b) => a.at - b.at).map((message) => ({ ...message, ...(tries.get(message.id) ?? { failure: unconfirmed() }) }));

export function send({ text, files }) {
  const id = newID();
  tries.set(id, { progress: 0 });
  save(id, { id, text, files, at: Date.now() });
  retry(id);
}

// retry keeps the order in which messages were sent.
export function retry(id) {
  const report = (state) => {
    tries.set(id, state);
    announce();
  };
  report({ progress: 0 });
  queue = queue.then(async () => {
    const message = record(id);
    if (!message) return;
    try {
      await upload({ ...fields(id, message.text), files: await Promise.all(message.files.map(encode)) }, (progress) => report({ progress }));
      discard(message);
    } catch (error) {
      report({ failure: error.message });
    }
    dispatchEvent(new Event("changed"));
  });
}

// withdraw leaves the message's files, for a draft to take.
export function withdraw({ id }) {
  tries.delete(id);
  save(id);
}

export function discard(message) {
  message.files.forEach(dropFile);
  withdraw(message);
}

async function encode(file) {
  const content = await contentOf(file);
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, voice: file.voice, data: reader.result.split("base64,")[1] ?? "" });
    reader.onerror = () => reject(new Error(t("{0} cannot be read. Attach it again.", file.name)));
    reader.readAsDataURL(content);
  });
}

// fetch tells nothing of an upload's progress.
function upload(body, onProgress) {
  return new Promise((resolve, reject) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    let timer;
    const wait = () => {
      clearTimeout(timer);
      timer = setTimeout(() => request.abort(), stalledAfter);
    };
    request.open("POST", "/api/v1/chat/messages");
    for (const header of [["Authorization", "Bearer " + session.token], ["Content-Type", "application/json"], ["Ohmo-Language", language]]) request.setRequestHeader(...header);
    request.upload.onprogress = ({ loaded, total }) => {
      wait();
      onProgress(loaded / total);
    };
    request.onloadend = () => {
      clearTimeout(timer);
      const { status, response } = request;
      if (status === 200 && response?.id) resolve();
      else reject(new Error((status > 200 && status < 500 && status !== 401 && response?.error) || unconfirmed()));
    };
    wait();
    request.send(JSON.stringify(body));
  });
}
