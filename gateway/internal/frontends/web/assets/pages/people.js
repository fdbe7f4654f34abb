import { call } from "../api.js";
import { h } from "../dom.js";
import { facts } from "../format.js";
import { badge, button, choices, destroy, dialog, field, live, page, row, rows, section, titled } from "../parts.js";
import { t } from "../words.js";

const give = (order, who, what) => call("POST", "people/" + order, { who, what });

// ask opens a form of one line.
function ask(title, verb, label, hint, submit) {
  dialog(title, field(label, h("input", { name: "value", required: true, autocomplete: "off" }), hint), { verb, submit: ({ value }) => submit(value) });
}

export function people(view) {
  const admit = () => ask(t("Admit an account"), t("Admit"), t("Account"), t("A channel and a user id, as `CHANNEL:ID`. `/whoami` shows yours."), (who) => give("admit", who));
  const body = page(view, t("People"), t("Who may talk to ohmo, and what it may do for them without asking."), button(t("Admit an account"), admit, { look: "primary" }));
  live(view, body, "people", ({ people, accounts, grants, shares }) => {
    const waiting = accounts.filter((a) => a.buttons);
    const others = accounts.filter((a) => !a.buttons);
    return [
      waiting.length > 0 && section(t("Asking to be let in"), rows(waiting, stranger)),
      section(t("Owner and members"), rows(people, person, t("Nobody has written yet."))),
      others.length > 0 && section(t("Other accounts"), rows(others, account)),
      section(t("Always allowed"), rows(grants, grant, t("Nothing. The “Always allow” button on a request adds to this list."))),
      shares.length > 0 && section(t("Shared folders"), rows(shares, share)),
    ];
  });
}

const stranger = (a) => row([titled(a.name), h("p.verbatim", a.message), facts(a.account)], choices(a.buttons));

function account(a) {
  const [label, order] = a.standing === "admitted" ? [t("Block"), "remove"] : [t("Admit"), "admit"];
  return row(titled(a.account, badge(a.standing)), button(label, () => give(order, a.account), { key: a.account }));
}

function person(p) {
  const about = [titled(p.name, p.owner && badge("owner"), p.approver && badge("approver"), !p.owner && !p.admitted && badge("blocked")), facts(...p.accounts)];
  const act = (label, action) => button(label, action, { key: label + p.id });
  if (p.owner) return row(about);
  if (!p.admitted) return row(about, act(t("Admit"), () => Promise.all(p.accounts.map((id) => give("admit", id))).then(([first]) => first)));
  const promote = () => dialog(t("Make {0} an approver?", p.name), h("p", t("They could then allow other members' commands, which run with your rights.")), { verb: t("Make approver"), submit: () => give("approver", p.id, "on") });
  return row(about,
    act(t("Grant"), () => ask(t("Always allow {0} a command", p.name), t("Allow"), t("Command"), t("The words that start it, such as `git status`. Every command that starts so is allowed, but for destructive forms."), (what) => give("grant", p.id, what))),
    act(t("Share"), () => ask(t("Share a folder with {0}", p.name), t("Share"), t("Folder"), t("Its full path. They can then read and change its files."), (what) => give("share", p.id, what))),
    p.approver ? act(t("Stop approving"), () => give("approver", p.id, "off")) : act(t("Make approver"), promote),
    destroy(t("Remove"), p.name, t("They are shut out, and lose their grants. Their files and conversations are kept."), () => give("remove", p.id)),
  );
}

const grant = (g) => row([h("code", g.label), facts(g.person, g.dir)], button(t("Revoke"), () => call("DELETE", "grants/" + g.id), { look: "danger", key: "grant" + g.id }));

const share = (s) => row([h("code", s.dir), facts(s.name)], button(t("Unshare"), () => give("unshare", s.holder, s.dir), { look: "danger", key: s.holder + s.dir }));
