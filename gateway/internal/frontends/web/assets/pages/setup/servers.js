// MCP servers. An entry is never shown again, since any part of it may be a secret.
import { h } from "../../dom.js";
import { facts } from "../../format.js";
import { badge, button, destroy, dialog, empty, field, live, row, rows, titled } from "../../parts.js";
import { t } from "../../words.js";
import { change, trial } from "./change.js";
import { area, depending, hiddenInput, input, select } from "./controls.js";
import { signIn } from "./signin.js";

export function servers(view, element) {
  live(view, element, "setup/mcp", (answer) => [
    answer.servers.length ? rows(answer.servers, server) : empty("settings", t("No MCP servers yet"), t("A server gives the agent the tools of another service or program.")),
    h("div.actions", button(t("Add a server"), () => enter(), { look: "primary" })),
  ]);
}

function server(s) {
  const path = "mcp/" + encodeURIComponent(s.name);
  const off = s.state === "disabled";
  return row(
    [titled(s.name, badge(s.state)), s.reason && h("p.verbatim.reason", s.reason), facts(s.transport, s.target, t("Tools: {0}", s.tools), !s.own && t("From a plugin"))],
    s.state === "unauthorised" && button(t("Log in"), () => logIn(s.name, path), { look: "primary", key: "log in " + path }),
    s.own && [
      button(off ? t("Turn on") : t("Turn off"), () => change("POST", path + (off ? "/enable" : "/disable")), { key: "switch " + path }),
      button(t("Replace"), () => enter(s.name), { key: "replace " + path }),
      destroy(t("Remove"), s.name, t("Its entry and its login are deleted."), () => change("DELETE", path)),
    ],
  );
}

function logIn(name, path) {
  const element = signIn(t("Log in"), path + "/sign-in", {
    done() {
      element.closest("dialog").close();
      dispatchEvent(new Event("changed"));
    },
  });
  dialog(t("Log in to {0}", name), element);
  element.querySelector("button").click();
}

function enter(name) {
  const kind = select("kind", [["url", t("A web address")], ["command", t("A program on ohmo's machine")], ["json", t("Its entry as JSON")]]);
  const [headers, env] = [pairs(t("Add a header"), "Authorization"), pairs(t("Add a variable"), "API_TOKEN")];
  const fields = {
    url: () => [field(t("Its address"), input("url", { required: true, inputmode: "url", placeholder: "https://mcp.example.com/mcp" })), headers.element],
    command: () => [
      field(t("Program"), input("command", { required: true, placeholder: "npx" }), t("It runs with your rights, outside the sandbox.")),
      field(t("Arguments"), area("args", "", { rows: 3, placeholder: t("One to a line") })),
      env.element,
    ],
    json: () => field("JSON", area("json", "", { required: true, rows: 6, placeholder: '{"command": "npx", "args": ["-y", "…"]}' })),
  };
  const entries = {
    url: ({ url }) => JSON.stringify({ url, headers: headers.values() }),
    command: ({ command, args }) => JSON.stringify({ command, args: args.split(/\r?\n/).filter(Boolean), env: env.values() }),
    json: ({ json }) => json,
  };
  trial(name ? t("Replace {0}", name) : t("Add a server"), [
    field(t("Name"), input("name", { value: name, required: true, readonly: Boolean(name) }), name && t("Nothing of the old entry is kept, so enter its keys again.")),
    field(t("How to reach it"), kind),
    depending(kind, (chosen) => fields[chosen]()),
  ], (values, say) => change("POST", "mcp", { name: values.name, entry: entries[values.kind](values) }, say));
}

// pairs is a list of names with hidden values.
function pairs(label, placeholder) {
  const entered = [];
  const add = h("div.actions", button(label, () => {
    const pair = [input(undefined, { placeholder }), hiddenInput()];
    entered.push(pair);
    add.before(h("div.pair", field(t("Name"), pair[0]), field(t("Value"), pair[1])));
    pair[0].focus();
  }));
  const values = () => Object.fromEntries(entered.map((pair) => pair.map(({ value }) => value.trim())).filter(([name]) => name));
  return { element: h("div.stack.tight", add), values };
}
