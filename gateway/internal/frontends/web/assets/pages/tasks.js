import { call } from "../api.js";
import { h } from "../dom.js";
import { facts, time } from "../format.js";
import { badge, button, dialog, empty, link, live, page, row, rows, titled } from "../parts.js";
import { t } from "../words.js";

const kinds = { agent: t("Agent"), shell: t("Command"), check: t("Check") };
const sources = { autopilot: t("From the autopilot"), schedule: t("From a schedule"), trigger: t("From a trigger") };

export function tasks(view) {
  const body = page(view, t("Tasks"), t("Subagents, background commands and the runs of schedules."));
  live(view, body, "tasks", ({ tasks }) => (tasks.length ? rows(tasks, listed) : empty("tasks", t("No tasks yet"), t("Work that ohmo does in the background appears here."))));
}

function listed(task) {
  const running = task.state === "running";
  return row(
    [
      titled(task.description, badge(task.state)),
      task.note && h("p.verbatim", task.note),
      running && task.progress > 0 && h("progress", { max: 100, value: task.progress, "aria-label": t("Progress") }),
      facts(kinds[task.kind], sources[task.source], task.person, time(task.at)),
    ],
    button(t("Output"), () => showOutput(task), { key: "output" + task.id }),
    h("a.button", { href: link("conversations/" + task.id), "data-key": task.id }, t("Trace")),
    running && button(t("Stop"), () => call("POST", `tasks/${task.id}/stop`), { key: "stop" + task.id }),
  );
}

// showOutput keeps its one element for the text, so that a refresh does not lose the reader's place.
function showOutput(task) {
  const open = new AbortController();
  const [status, text] = [h("div.actions"), h("pre.output", { tabindex: 0 })];
  dialog(task.description, [status, text]).addEventListener("close", () => open.abort());
  live({ signal: open.signal }, status, `tasks/${task.id}/output`, (output) => {
    const atEnd = text.scrollHeight - text.scrollTop - text.clientHeight < 20;
    text.textContent = output.text;
    if (atEnd) text.scrollTop = text.scrollHeight;
    return [badge(output.state), "exit_status" in output && facts(t("Exit status {0}", output.exit_status))];
  });
}
