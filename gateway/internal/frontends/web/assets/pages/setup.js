// The way from nothing to a first task. Forms are dialogs, so that a refresh loses nothing typed.
import { h, icon } from "../dom.js";
import { facts, sentence } from "../format.js";
import { button, link, live, page, row, titled } from "../parts.js";
import { t } from "../words.js";
import { accountList } from "./setup/accounts.js";
import { appList, ownership } from "./setup/apps.js";
import { chooseModel } from "./setup/model.js";

export function setup(view) {
  const body = page(view, t("Set up"), t("Only the model is needed. Each key is tried before it is saved, and takes effect at once."));
  live(view, body, "setup", ({ model, apps, accounts, owner_code, no_sandbox }) => {
    const running = apps.filter((app) => app.state);
    return h("ol.steps", [
      [t("Choose a model"), Boolean(model.model), modelStep(model)],
      [t("Connect a chat app"), running.length > 0, [running.length === 0 && h("p.muted", t("Talk to ohmo where you chat already. It also works in this browser alone.")), appList(apps)]],
      [t("Become its owner"), running.length > 0 && running.every((app) => app.account), ownership(apps, owner_code)],
      [t("Add mail and a calendar"), accounts.stored.length > 0, [accounts.stored.length === 0 && h("p.muted", t("ohmo then reads them for you, and asks before it sends or changes anything.")), accountList(accounts)]],
      [t("Give it a task"), false, [
        no_sandbox && h("div.notice.warn", h("p", t("No sandbox works here, so each command will ask, and run with all your rights.")), h("p", sentence(no_sandbox))),
        h("p.muted", t("Try “Write a packing list for the weekend to list.txt”. It shows you the change, and waits until you allow it.")),
        h("div.actions", h(model.model ? "a.button.primary" : "a.button", { href: link("chat"), "data-key": "chat" }, t("Open the chat"))),
      ]],
    ].map(step));
  });
}

const step = ([title, done, content], i) => h(done ? "li.card.step.done" : "li.card.step",
  h("span.number", done ? [icon("done"), h("span.unseen", t("This is done"))] : String(i + 1)),
  h("h2", title),
  h("div.stack.tight", content),
);

function modelStep(state) {
  const choose = (label, look) => button(label, () => chooseModel(state), { look, key: "model" });
  if (state.model) return row([titled(state.model), facts(state.profile)], choose(t("Change"), "plain"));
  return [
    h("p.muted", t("ohmo thinks with a model that you bring: an API key, a subscription, or one on your own machine.")),
    state.problem && h("div.notice.warn", sentence(state.problem)),
    h("div.actions", choose(t("Choose a model"), "primary")),
  ];
}
