// Something that the owner confirms on another site's page: a login, or the making of a bot.
import { get } from "../../api.js";
import { fill, h } from "../../dom.js";
import { button, field, problem } from "../../parts.js";
import { t } from "../../words.js";
import { ask, sleep } from "./change.js";
import { input, outside } from "./controls.js";

// signIn is a button that shows the page, and calls done with the sign-in's id once that is confirmed.
export function signIn(label, path, { body, scan, done }) {
  const shown = h("div.stack.tight");
  const begin = button(label, async () => {
    try {
      const { id, url, code } = await ask(path, body);
      if (url) fill(shown, scan ? scanning(url, code) : visiting(url, id));
      shown.querySelector("a")?.focus();
      if (url && !(await confirmed(id, shown))) return;
      fill(shown);
      done(id);
    } catch (error) {
      fill(shown, problem(error.message));
    }
  });
  return h("div.stack.tight", h("div.actions.begin", begin), shown);
}

// confirmed gives up when the element is no longer shown.
async function confirmed(id, element) {
  for (; element.isConnected; await sleep(500)) {
    const { done } = await get("setup/sign-ins/" + id).catch((error) => (error.passing ? {} : Promise.reject(error)));
    if (done) return true;
  }
  return false;
}

// The address is another server's, so its host is shown.
function opener(url) {
  if (!/^https?:\/\//i.test(url)) throw new Error(t("The service gave no web address to open."));
  return h("p", outside(url, t("Continue at {0}", new URL(url).host)));
}

function visiting(url, id) {
  const address = input(undefined, { inputmode: "url" });
  // Polling shows how it ended.
  const finish = button(t("Finish"), () => address.value.trim() && ask("sign-ins/" + id, { address: address.value }).catch(() => {}));
  address.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    finish.click();
  });
  return [
    opener(url),
    field(t("The last page's address"), h("div.joined", address, finish), t("On another machine than ohmo's, you end on a page that cannot load. Paste its address here.")),
  ];
}

function scanning(url, rows = []) {
  const canvas = h("canvas.qr", { width: rows.length, height: rows.length, role: "img", "aria-label": t("QR code") });
  const pen = canvas.getContext("2d");
  rows.forEach((row, y) => [...row].forEach((dark, x) => dark === "1" && pen.fillRect(x, y, 1, 1)));
  return [rows.length > 0 && canvas, h("p.muted", t("Scan this with the app, or open the link, and confirm there.")), opener(url)];
}
