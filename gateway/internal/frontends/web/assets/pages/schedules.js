import { call } from "../api.js";
import { h } from "../dom.js";
import { capital, facts, time } from "../format.js";
import { badge, button, destroy, empty, fold, live, order, page, row, rows, titled } from "../parts.js";

export function schedules(view) {
  const body = page(view, "Schedules", "Reminders and jobs that run by themselves. To add one, ask for it in a chat.");
  live(view, body, "schedules", ({ schedules }) =>
    schedules.length ? rows(schedules, job) : empty("schedules", "Nothing is scheduled", "Try “Every weekday at nine, tell me what changed in my repository.”"));
}

function job(s) {
  const path = "schedules/" + s.id;
  return row(
    [
      titled(s.name, !s.enabled && badge("paused")),
      s.text && h(s.kind === "shell" ? "pre" : "p.verbatim", s.text),
      facts(capital(s.kind), s.when, s.next_at && ["Next: ", time(s.next_at)], s.person),
      s.runs.length > 0 && fold(path, ["Latest runs", badge(s.runs[0].state)],
        s.runs.map((run) => h("div.entry-line", time(run.at), badge(run.state), h("span.verbatim", run.detail)))),
    ],
    order("Run now", path + "/run"),
    button(s.enabled ? "Pause" : "Resume", () => call("POST", path + (s.enabled ? "/pause" : "/resume")), { key: path + "/toggle" }),
    !s.heartbeat && destroy("Delete", s.name, "It will not run again, and its history goes with it.", () => call("DELETE", path)),
  );
}
