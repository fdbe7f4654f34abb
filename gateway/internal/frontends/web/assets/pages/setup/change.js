// Changes to the configuration, some of which restart the gateway.
import { get, request } from "../../api.js";
import { fill, h } from "../../dom.js";
import { dialog } from "../../parts.js";
import { t } from "../../words.js";

const restartPatience = 90000;

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// ask posts something that changes nothing that a page shows.
export const ask = async (path, body) => (await request("POST", "setup/" + path, body)).json();

// change resolves once the gateway follows the change. say is told of a restart.
export async function change(method, path, body, say) {
  const answer = await (await request(method, "setup/" + path, body)).json();
  if (answer.restarting) {
    say?.(t("Saved. ohmo is restarting…"));
    await restarted(answer.restarting);
  }
  dispatchEvent(new Event("changed"));
  return answer;
}

async function restarted(before) {
  for (const deadline = Date.now() + restartPatience; Date.now() < deadline; await sleep(200)) {
    const { start } = await get("setup/start").catch(() => ({}));
    if (start && start !== before) return;
  }
  throw new Error(t("This is saved, but ohmo has not come back at this address. `ohmo gateway status` says how it is."));
}

// progress is a line that says what is being waited for while during's work runs.
export function progress() {
  const element = h("div.progress", { role: "status" });
  const say = (text) => fill(element, text);
  async function during(text, work) {
    say(text);
    try {
      return await work(say);
    } finally {
      say();
    }
  }
  return { element, during };
}

// trial is a dialog whose values are tried with a service before they are saved.
export function trial(title, content, submit, verb = t("Try and save")) {
  const waiting = progress();
  // The reason for the last refusal is about other values.
  const clearRefusal = () => waiting.element.parentElement.querySelector(".progress ~ * [role=alert]")?.remove();
  dialog(title, [content, waiting.element], {
    verb,
    submit(values) {
      clearRefusal();
      return waiting.during(t("Trying it…"), (say) => submit(values, say));
    },
  });
  waiting.element.parentElement.addEventListener("input", clearRefusal);
}
