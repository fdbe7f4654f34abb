import { fill, h } from "../dom.js";
import { link, page, tabs } from "../parts.js";
import { t } from "../words.js";
import { budgets } from "./setup/budgets.js";
import { general } from "./setup/general.js";
import { allKeys } from "./setup/keys.js";
import { personas } from "./setup/personas.js";
import { servers } from "./setup/servers.js";
import { skills } from "./setup/skills.js";

export function settings(view) {
  const parts = [
    ["general", t("General"), general], ["budgets", t("Budgets"), budgets], ["mcp", t("MCP servers"), servers],
    ["skills", t("Skills"), skills], ["personas", t("Personas"), personas], ["keys", t("All keys"), allKeys],
  ];
  const [, current, draw] = parts.find(([id]) => id === view.id) ?? parts[0];
  const content = h("div.stack");
  fill(page(view, t("Settings"), t("A change takes effect when you save it. If that needs a restart, work under way goes on afterwards.")),
    tabs(t("Settings"), current, parts.map(([id, label]) => [label, link("settings/" + id)])), content);
  draw(view, content);
}
