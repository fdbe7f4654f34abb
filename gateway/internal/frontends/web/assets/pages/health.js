import { h } from "../dom.js";
import { capital, facts, sentence } from "../format.js";
import { badge, link, live, page, row, rows, section, tile, titled } from "../parts.js";
import { parts, t } from "../words.js";

export function health(view) {
  const body = page(view, t("Health"), t("The gateway, its chat apps and its MCP servers, as the replica that answers sees them."));
  live(view, body, "health", (g) => [
    h("div.tiles", tile(t("Turns running"), g.running), tile(t("Waiting for an answer"), g.waiting), tile(t("Messages in line"), g.inbox), tile(t("Replies to send"), g.outbox)),
    g.warnings.map((warning) => h("div.notice.warn", sentence(warning))),
    g.owner_code && g.channels.length > 0 && h("div.notice", parts("The bot has no owner yet. Send it this code in a private chat: {0}", h("code", g.owner_code))),
    section(t("Gateway"), h("div.card.rows", model(g), row(titled(t("Database")), facts(g.database)), row(titled(t("Version")), facts(g.version)))),
    section(t("Chat apps"), rows(g.channels, (c) => row([titled(capital(c.name)), c.error && h("p.verbatim.reason", c.error)], badge(c.state)), t("None. Connect one under Set up."))),
    section(t("MCP servers"), rows(g.mcp, server, t("None. Add one under Settings."))),
  ], { present: true });
}

function model(g) {
  const trouble = g.no_model ?? g.model_error;
  return row(
    [titled(t("Model")), trouble && h("p.reason", sentence(trouble))],
    !g.no_model && facts(g.model, g.profile),
    trouble && [badge(g.no_model ? "down" : "failing"), h("a.button", { href: link("setup"), "data-key": "model" }, t("Change the model"))],
  );
}

const server = (s) => row([titled(s.name), s.reason && h("p.verbatim", s.reason), facts(s.transport, s.target, s.tools === 1 ? t("1 tool") : t("{0} tools", s.tools))], badge(s.state));
