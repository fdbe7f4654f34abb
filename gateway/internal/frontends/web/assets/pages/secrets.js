import { call } from "../api.js";
import { h } from "../dom.js";
import { facts, time } from "../format.js";
import { button, destroy, dialog, empty, field, live, page, row, rows, secretInput, titled } from "../parts.js";
import { parts, t } from "../words.js";

export function secrets(view) {
  let members = [];
  const add = button(t("Add a secret"), () => enter(members), { look: "primary" });
  const body = page(view, t("Secrets"), t("Keys that the agent's commands use, and that it never sees. Each is sent only to its hosts."), add);
  live(view, body, "secrets", (answer) => {
    members = answer.members;
    return answer.secrets.length ? rows(answer.secrets, secret) : empty("secrets", t("No secrets yet"), t("Add one here, or wait until the agent asks for one."));
  });
}

const whose = (holder) => (holder ? "?holder=" + encodeURIComponent(holder) : "");

function secret(s) {
  return row(
    [titled(s.name), h("p.verbatim", s.hosts.join(", ")), facts(s.person, parts("Set: {0}", time(s.at)))],
    destroy(t("Delete"), s.name, t("Commands that need it will fail until it is entered again."), () => call("DELETE", "secrets/" + s.name + whose(s.holder))),
  );
}

function enter(members) {
  const text = (name, placeholder) => h("input", { name, placeholder, required: true, autocomplete: "off", autocapitalize: "off", spellcheck: "false" });
  const holders = [{ id: "", name: t("You") }, ...members].map(({ id, name }) => h("option", { value: id }, name));
  dialog(t("Add a secret"), [
    field(t("Name"), text("name", "GITHUB_TOKEN"), t("The variable that commands get. A secret of the same name is replaced.")),
    field(t("Hosts"), text("hosts", "api.github.com"), t("The only ones that are sent the value, with commas between.")),
    field(t("Value"), secretInput()),
    members.length > 0 && field(t("Whose"), h("select", { name: "holder" }, holders), t("Only this person's agent can use it.")),
  ], { verb: t("Store"), submit: ({ name, hosts, value, holder }) => call("POST", "secrets" + whose(holder), { name, hosts: [hosts], value }) });
}
