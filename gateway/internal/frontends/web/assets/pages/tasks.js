import { get } from "../api.js";
import { h } from "../dom.js";
import { capital, facts, time } from "../format.js";
import { badge, button, dialog, empty, link, live, order, page, row, rows, titled } from "../parts.js";

export function tasks(view) {
  const body = page(view, "Tasks", "Subagents, background commands and the runs of schedules.");
  live(view, body, "tasks", ({ tasks }) => (tasks.length ? rows(tasks, task) : empty("tasks", "No tasks yet", "Work that ohmo does in the background appears here.")));
}

function task(t) {
  const running = t.state === "running";
  const showOutput = async () => dialog(t.description, h("pre", (await get(`tasks/${t.id}/output`)).text || "There is no output."));
  return row(
    [
      titled(t.description, badge(t.state)),
      t.note && h("p.verbatim", t.note),
      running && t.progress > 0 && h("progress", { max: 100, value: t.progress, "aria-label": "Progress" }),
      facts(capital(t.kind), t.source !== "task" && "From " + (t.source === "autopilot" ? "the autopilot" : "a " + t.source), t.person, time(t.at)),
    ],
    button("Output", showOutput, { key: "output" + t.id }),
    h("a.button", { href: link("conversations/" + t.id), "data-key": t.id }, "Trace"),
    running && order("Stop", `tasks/${t.id}/stop`),
  );
}
