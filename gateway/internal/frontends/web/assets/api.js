import { language, t } from "./words.js";

// The session is a bearer token in this origin's storage, which no other site or port can read.
const storageKey = "ohmo.session";

export const session = {
  get token() {
    return localStorage.getItem(storageKey);
  },
  async begin(code) {
    const { token } = await call("POST", "session", { code });
    localStorage.setItem(storageKey, token);
  },
  async end() {
    await call("DELETE", "session");
    dispatchEvent(new Event("signingout"));
    forget();
  },
};

function forget() {
  localStorage.removeItem(storageKey);
  sessionStorage.clear();
  dispatchEvent(new Event("signedout"));
}

// A Failure's status is 0 if the gateway was not reached.
class Failure extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  get passing() {
    return this.status === 0 || this.status >= 500;
  }
}

// patience is how many seconds an answer may take to begin. A long poll waits on purpose, and a change may ask another service.
function patience(method, path) {
  if (method !== "GET") return 120;
  return /[?&]after=|^setup\//.test(path) ? 40 : /^(overview|health)$/.test(path) ? 5 : 10;
}

export async function request(method, path, body, signal) {
  const token = session.token;
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), 1000 * patience(method, path));
  let response;
  try {
    response = await fetch("/api/v1/" + path, {
      method,
      signal: signal ? AbortSignal.any([signal, late.signal]) : late.signal,
      headers: { Authorization: "Bearer " + token, "Content-Type": "application/json", "Ohmo-Language": language },
      body: body && JSON.stringify(body),
    });
  } catch {
    signal?.throwIfAborted();
    throw new Failure(0, t("The gateway does not answer. Is it running?"));
  } finally {
    clearTimeout(timer);
  }
  if (response.ok) return response;
  const signingIn = method === "POST" && path === "session";
  if (response.status === 401 && !signingIn && token === session.token) forget();
  const { error } = await response.json().catch(() => ({}));
  throw new Failure(response.status, error ?? t("The gateway does not answer (status {0}).", response.status));
}

export async function call(method, path, body, signal) {
  const answer = await (await request(method, path, body, signal)).json();
  if (method !== "GET") dispatchEvent(new Event("changed"));
  return answer;
}

export const get = (path, signal) => call("GET", path, undefined, signal);

// pause waits for so many milliseconds, and then until the tab is shown: a hidden
// one asks the gateway for nothing. A change made in this tab, or the signal, ends it early.
export function pause(milliseconds, signal) {
  return new Promise((resolve) => {
    const waiting = new AbortController();
    const options = { signal: waiting.signal };
    const finish = () => {
      clearTimeout(timer);
      waiting.abort();
      resolve();
    };
    const timer = setTimeout(() => document.hidden || finish(), milliseconds);
    document.addEventListener("visibilitychange", () => document.hidden || finish(), options);
    addEventListener("changed", finish, options);
    signal.addEventListener("abort", finish, options);
  });
}

const refreshEvery = 4000;

// follow hands each new answer of a route to show, and each error to fail, until the signal.
export async function follow(path, signal, show, fail) {
  let shown, outdated;
  addEventListener("changed", () => (outdated = true), { signal });
  while (!signal.aborted) {
    outdated = false;
    try {
      const answer = await get(path, signal);
      if (shown !== (shown = JSON.stringify(answer))) show(answer);
    } catch (error) {
      if (signal.aborted) return;
      shown = undefined;
      fail(error);
    }
    if (!outdated) await pause(refreshEvery, signal);
  }
}
