// Connecting a chat app, and becoming its bot's owner. All that is said of an app comes from the gateway.
import { h } from "../../dom.js";
import { facts } from "../../format.js";
import { badge, button, destroy, dialog, field, row, titled } from "../../parts.js";
import { t } from "../../words.js";
import { ask, change, trial } from "./change.js";
import { check, copyable, hiddenInput, input, linked } from "./controls.js";
import { signIn } from "./signin.js";

// What is left to do in an app is known only as it is connected.
const nextKey = (app) => "ohmo.next." + app.name;

export function appList(apps) {
  const others = apps.filter((app) => !app.state);
  return [
    apps.filter((app) => app.state).map((app) => row(
      [titled(app.title, badge(app.state)), app.error && h("p.verbatim.reason", app.error)],
      button(t("Change"), () => connect(app), { key: "change " + app.name }),
      destroy(t("Disconnect"), app.title, t("Its saved keys are deleted, and the bot stops answering. Its conversations stay."), () => change("DELETE", "apps/" + app.name)),
    )),
    others.length > 0 && h("div.actions", others.length < apps.length && h("span.muted", t("Another app:")), others.map((app) => button(app.title, () => connect(app)))),
  ];
}

function connect(app) {
  let registered;
  const register = app.registers && signIn(t("Create the bot with a QR code"), `apps/${app.name}/sign-in`, {
    scan: true,
    done(id) {
      registered = id;
      register.closest("form").requestSubmit();
    },
  });
  trial(t("Connect {0}", app.title), [
    register && [register, h("p.muted", t("Or by hand:"))],
    h("ol.instructions", app.steps.map((step) => h("li", linked(step.text), step.paste && copyable(step.paste, "long")))),
    app.questions.map(question),
  ], async (values, say) => {
    const answers = answersOf(app, values);
    const typed = app.questions.some((q) => q.secret && answers[q.key]);
    const answer = await change("POST", "apps/" + app.name, { answers, sign_in: typed ? undefined : registered }, say);
    sessionStorage.setItem(nextKey(app), answer.next ?? "");
    return answer;
  });
}

function question(q) {
  if (q.variable) return h("p.muted", t("{0}: set by the variable {1}.", q.prompt, q.variable));
  if (q.yes) return check(q.prompt, { name: q.key, value: q.yes, checked: q.value === q.yes });
  if (!q.secret) return field(q.prompt, input(q.key, { value: q.value }));
  return field(q.prompt, hiddenInput(q.key), q.set && t("Leave it empty to keep the one that ohmo has."));
}

// answersOf leaves out what has not been changed.
function answersOf(app, values) {
  const before = (q) => (q.yes && q.value !== q.yes ? "" : (q.value ?? ""));
  return Object.fromEntries(app.questions.filter((q) => !q.variable && (values[q.key] ?? "") !== before(q)).map((q) => [q.key, values[q.key] ?? ""]));
}

export function ownership(apps, code) {
  const running = apps.filter((app) => app.state);
  if (running.length === 0) return h("p.muted", t("Once an app is connected, you send its bot a code, so that it knows you."));
  const todo = running.filter((app) => !app.account).map((app) => sessionStorage.getItem(nextKey(app))).filter(Boolean).map((next) => h("div.notice.verbatim", linked(next)));
  if (code) return [todo, h("p", t("Send the bot this code in a private chat. Whoever sends it becomes the owner.")), copyable(code, "code")];
  return [todo, running.map((app) => row(
    [titled(app.title), facts(app.account ?? t("The bot does not know you here yet."))],
    !app.account && button(t("Link my account"), () => link(app), { look: "primary", key: "link " + app.name }),
  ))];
}

async function link(app) {
  const { code } = await ask("link");
  dialog(t("Link my account"), [h("p", t("Send the bot this in a private chat in {0}, within 10 minutes.", app.title)), copyable(`${app.sign}link ${code}`, "code")]);
}
