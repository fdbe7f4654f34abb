// The keys that most people change, in words of their own.
import { h } from "../../dom.js";
import { section } from "../../parts.js";
import { t } from "../../words.js";
import { keyForm, setting } from "./keys.js";

const groups = () => [
  [t("Chatting"), [
    ["language", t("Language"), t("Of buttons and notices, for people who are new."), { names: { en: "English", zh: "中文" } }],
    ["timezone", t("Time zone"), t("For new people and for budgets, such as {0}.", Intl.DateTimeFormat().resolvedOptions().timeZone), { placeholder: t("This machine's") }],
    ["busy_mode", t("A message while it works"), "", { names: { steer: t("Joins the work"), queue: t("Waits its turn"), interrupt: t("Ends the work") } }],
    ["send_progress", t("Show replies as they are written")],
    ["send_tool_hints", t("Show which tools it uses")],
    ["dm_policy", t("When a stranger writes"), "", { names: { allowlist: t("Ignore them"), pairing: t("Ask me") } }],
  ]],
  [t("Safety"), [
    ["permission_mode", t("Before a change"), "", { names: { default: t("Ask me"), plan: t("Change nothing"), full_auto: t("Go ahead without asking") } }],
    ["sandbox_enabled", t("Sandbox"), t("Limits what commands can reach.")],
    ["permission.denied_commands", t("Commands that never run"), t("Patterns such as {0}.", "git push*")],
  ]],
  [t("Its work"), [
    ["effort", t("How hard the model thinks"), "", { names: { low: t("Low"), medium: t("Medium"), high: t("High"), xhigh: t("Very high"), max: t("Highest") } }],
    ["memory.extract", t("Remember facts from conversations")],
    ["heartbeat.quiet_hours", t("Quiet hours"), t("When it makes none of its regular checks, such as {0}.", "22:00-08:00")],
    ["working_dir", t("Working folder"), t("A relative path starts at the workspace.")],
  ]],
];

export function general(view, element) {
  keyForm(view, element, (keys) => groups().map(([title, members]) => section(title,
    h("div.card.rows", members.map(([name, ...words]) => setting(keys.find(({ key }) => key === name), ...words))),
  )));
}
