import { call } from "../api.js";
import { h } from "../dom.js";
import { capital, facts, time } from "../format.js";
import { badge, button, destroy, empty, fold, live, order, page, row, rows, titled } from "../parts.js";
import { parts, t } from "../words.js";

const kinds = { reminder: t("Reminder"), agent: t("Agent"), shell: t("Command"), autopilot: t("Autopilot") };

export function schedules(view) {
  const body = page(view, t("Schedules"), t("Reminders and jobs that run by themselves. To add one, ask for it in a chat."));
  live(view, body, "schedules", ({ schedules }) =>
    schedules.length ? rows(schedules, job) : empty("schedules", t("Nothing is scheduled"), t("Try “Every weekday at nine, tell me what changed in my repository.”")));
}

const destination = (s) => (s.group ? t("Posts in the group {0}, on {1}", s.group, capital(s.channel)) : s.channel && t("Posts on {0}", capital(s.channel)));

function job(s) {
  const path = "schedules/" + s.id;
  const running = s.runs.some((run) => run.state === "running");
  return row(
    [
      titled(s.name, running && badge("running"), s.done ? !running && badge("done") : !s.enabled && badge("paused")),
      s.text && h(s.kind === "shell" ? "pre" : "p.verbatim", s.text),
      facts(kinds[s.kind] ?? capital(s.kind), s.when_in_words, s.next_at && parts("Next: {0}", time(s.next_at)), s.person, destination(s)),
      s.runs.length > 0 && fold(path, [t("Latest runs"), badge(s.runs[0].state)],
        s.runs.map((run) => h("div.entry-line", time(run.at), badge(run.state), h("span.verbatim", run.detail)))),
    ],
    order(t("Run now"), path + "/run"),
    !s.done && button(s.enabled ? t("Pause") : t("Resume"), () => call("POST", path + (s.enabled ? "/pause" : "/resume")), { key: path + "/toggle" }),
    !s.heartbeat && destroy(t("Delete"), s.name, t("It will not run again, and its history goes with it."), () => call("DELETE", path)),
  );
}
