// Push notifications, which the service worker shows when no console is being looked at.
import { call } from "../api.js";
import { h, icon, redraw } from "../dom.js";
import { button } from "../parts.js";
import { t } from "../words.js";

// The page's policy allows this one maker of scripts' addresses, and it makes only the worker's.
const workerPath = "/worker.js";
const workerAddress = globalThis.trustedTypes?.createPolicy("service-worker", { createScriptURL: () => workerPath }).createScriptURL("") ?? workerPath;

async function pushManager() {
  await navigator.serviceWorker.register(workerAddress);
  return (await navigator.serviceWorker.ready).pushManager;
}

async function subscription() {
  return (await navigator.serviceWorker?.getRegistration())?.pushManager?.getSubscription();
}

// subscribe also gives a browser's subscription to its new session, and replaces one that was made for another key.
async function subscribe() {
  const { key } = await call("POST", "chat/push/key");
  const bytes = Uint8Array.from(atob(key.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));
  const old = await subscription();
  if (old && String(new Uint8Array(old.options.applicationServerKey)) !== String(bytes)) await old.unsubscribe();
  const made = await (await pushManager()).subscribe({ userVisibleOnly: true, applicationServerKey: bytes }).catch((error) => {
    throw new Error(t("This browser cannot reach its push service: {0}", error.message));
  });
  await call("PUT", "chat/push", made.toJSON());
}

async function turnOn() {
  if (!isSecureContext) throw new Error(t("Browsers allow notifications only over https, or on the gateway's own machine."));
  if (!globalThis.PushManager) throw new Error(t("This browser has no push notifications. On an iPhone, add ohmo to the Home Screen and open it there."));
  if ((await Notification.requestPermission()) !== "granted") throw new Error(t("Notifications are blocked. Allow them in this site's settings."));
  await subscribe();
}

async function turnOff() {
  await call("DELETE", "chat/push");
  await (await subscription())?.unsubscribe();
}

let renewed;
addEventListener("signedout", () => (renewed = undefined));
// The push service may still hold messages for this browser, and those that it shows have the chat's text.
addEventListener("signingout", async () => {
  const worker = await navigator.serviceWorker?.getRegistration();
  for (const shown of (await worker?.getNotifications?.()) ?? []) shown.close();
  // The gateway sends no more in any case.
  await (await subscription())?.unsubscribe().catch(() => {});
});

export function notificationSwitch() {
  const element = h("div.notifications");
  const draw = (on) => redraw(element, button([icon("bell"), on ? t("Turn off notifications") : t("Turn on notifications")], async () => {
    await (on ? turnOff() : turnOn());
    draw(!on);
  }, { look: "quiet", key: "notifications" }));
  draw(false);
  subscription().then(async (found) => {
    if (!found) return;
    await (renewed ??= subscribe());
    draw(true);
  }).catch(() => (renewed = undefined));
  return element;
}

// reportSeen returns a function that takes each update. It tells the gateway of answers that someone has
// in front of them, so that no phone rings for those.
export function reportSeen(signal) {
  let unreported;
  function report() {
    if (!unreported || document.hidden || !document.hasFocus()) return;
    // At worst there is a needless notification.
    call("POST", "chat/seen", { revision: unreported }).catch(() => {});
    unreported = undefined;
  }
  addEventListener("focus", report, { signal });
  return (update) => {
    if (update.pushes && update.lines.some((line) => line.from === "agent" && !line.preview && !line.silent)) unreported = update.revision;
    report();
  };
}

// The worker speaks only when a notification has been tapped.
if (navigator.serviceWorker) navigator.serviceWorker.onmessage = () => (location.hash = "#/chat");
