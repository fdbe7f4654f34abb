import { get } from "../../api.js";
import { h } from "../../dom.js";
import { button, field } from "../../parts.js";
import { t } from "../../words.js";
import { change, trial } from "./change.js";
import { input, select } from "./controls.js";
import { control, keyForm } from "./keys.js";

const limits = () => Object.entries({
  daily_usd: t("Dollars a day"), monthly_usd: t("Dollars a month"), daily_tokens: t("Tokens a day"), monthly_tokens: t("Tokens a month"),
});

export function budgets(view, element) {
  keyForm(view, element, (keys, reload) => {
    const card = (prefix, title, text) => h("fieldset.card.stack.tight",
      h("legend", title),
      h("p.help", text),
      h("div.limits", limits().map(([name, label]) => field(label, control(keys.find(({ key }) => key === prefix + name), { placeholder: "" })))),
    );
    const accounts = keys.map(({ key }) => /^budget\.people\.(.+)\.daily_usd$/.exec(key)?.[1]).filter(Boolean);
    return [
      h("p.muted", t("The most that may be spent on models. At a limit, ohmo stops and asks you. 0 means no limit.")),
      card("budget.", t("Everyone together"), t("With all four empty, $20 a day.")),
      card("budget.per_person.", t("Each person"), t("You too. With all four empty, you have no limit of your own.")),
      card("budget.per_member.", t("Each member"), t("Everyone but you, in place of the above. With both empty, $2 a day.")),
      accounts.map((account) => card(`budget.people.${account}.`, account, t("In place of both. With all four empty, those apply again."))),
      h("div.actions", button(t("Give someone their own budget"), () => addBudget(reload))),
    ];
  });
}

async function addBudget(reload) {
  const { people } = await get("people");
  const accounts = people.filter((p) => p.accounts.length > 0).map((p) => [p.accounts[0], `${p.name} (${p.accounts[0]})`]);
  if (accounts.length === 0) return { text: t("Nobody has an account in a chat app yet.") };
  return trial(t("Give someone their own budget"), [
    field(t("Who"), select("account", accounts)),
    field(t("Dollars a day"), input("amount", { required: true, inputmode: "decimal" })),
  ], async ({ account, amount }, say) => {
    const answer = await change("POST", "keys", { values: { [`budget.people.${account}.daily_usd`]: amount } }, say);
    await reload();
    return answer;
  }, t("Save"));
}
