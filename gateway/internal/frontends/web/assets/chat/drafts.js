// What has been written and not yet confirmed by the gateway. It outlasts a change of page, a reload
// and an ended session, and goes when its writer signs out. Texts are in localStorage, which is written
// at once, and the content of files is in IndexedDB, which has the room.
import { t } from "../words.js";

const prefix = "ohmo.unsent.";

// These hold everything too, for when the browser's storage is full or refused.
const records = new Map();
const contents = new Map();

export const newID = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

// unsent fires "change" when a record does, and "elsewhere" first if that was in another tab.
export const unsent = new EventTarget();
export const announce = () => unsent.dispatchEvent(new Event("change"));

export const record = (name) => records.get(name);
export const allRecords = () => [...records.values()];

// save removes the record if there is no value.
export function save(name, value) {
  if (value) records.set(name, value);
  else records.delete(name);
  localStorage.removeItem(prefix + name);
  try {
    if (value) localStorage.setItem(prefix + name, JSON.stringify(value));
  } catch {
    // It is too long for the storage, and lasts as long as the tab.
  }
  announce();
}

function load(key) {
  const stored = localStorage.getItem(key);
  if (stored) records.set(key.slice(prefix.length), JSON.parse(stored));
  else records.delete(key.slice(prefix.length));
}

const storedKeys = () => Object.keys(localStorage).filter((key) => key.startsWith(prefix));

const finished = (request) => new Promise((resolve, reject) => Object.assign(request, { onsuccess: () => resolve(request.result), onerror: () => reject(request.error) }));

let database;

async function inStore(act) {
  try {
    database ??= finished(Object.assign(indexedDB.open("ohmo"), { onupgradeneeded: ({ target }) => target.result.createObjectStore("files") }));
    return await finished(act((await database).transaction("files", "readwrite").objectStore("files")));
  } catch {
    return undefined;
  }
}

// keepFile returns what a record holds of a file.
export function keepFile(file, voice = false) {
  const key = newID();
  contents.set(key, file);
  // A file that the user picked is stored as a mere reference, unless it is read.
  file.arrayBuffer().then((bytes) => inStore((store) => (contents.has(key) ? store.put(bytes, key) : store.count())), () => {});
  return { key, name: file.name, size: file.size, voice };
}

export async function contentOf({ key, name }) {
  const content = (await inStore((store) => store.get(key))) ?? contents.get(key);
  if (!content) throw new Error(t("{0} cannot be read. Attach it again.", name));
  return new Blob([content]);
}

export function dropFile({ key }) {
  contents.delete(key);
  inStore((store) => store.delete(key));
}

storedKeys().forEach(load);
addEventListener("storage", ({ key }) => {
  if (!key?.startsWith(prefix)) return;
  load(key);
  unsent.dispatchEvent(new Event("elsewhere"));
  announce();
});
addEventListener("signingout", () => {
  storedKeys().forEach((key) => localStorage.removeItem(key));
  records.clear();
  contents.clear();
  inStore((store) => store.clear());
});
