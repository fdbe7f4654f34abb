import { h } from "../dom.js";
import { capital, count, facts, sentence } from "../format.js";
import { badge, live, page, row, rows, section, tile, titled } from "../parts.js";

export function health(view) {
  const body = page(view, "Health", "The gateway, its chat apps and its MCP servers, as the replica that answers sees them.");
  live(view, body, "health", (g) => [
    h("div.tiles", tile("Turns running", g.running), tile("Waiting for an answer", g.waiting), tile("Messages in line", g.inbox), tile("Replies to send", g.outbox)),
    g.warnings.map((warning) => h("div.notice.warn", sentence(warning))),
    g.owner_code && g.channels.length > 0 && h("div.notice", "The bot has no owner yet. Send it this code in a private chat: ", h("code", g.owner_code)),
    section("Gateway", h("div.card.rows",
      row([titled("Model"), g.no_model && h("p", sentence(g.no_model))], g.no_model ? badge("down") : facts(g.model, g.profile)),
      row(titled("Database"), facts(g.database)),
      row(titled("Version"), facts(g.version)),
    )),
    section("Chat apps", rows(g.channels, (c) => row([titled(capital(c.name)), c.error && h("p.verbatim", c.error)], badge(c.state)),
      "None. `ohmo config` connects one.")),
    section("MCP servers", rows(g.mcp, (s) => row([titled(s.name), s.reason && h("p.verbatim", s.reason), facts(s.transport, s.target, count(s.tools, "tool"))], badge(s.state)),
      "None. `ohmo mcp add` connects one.")),
  ]);
}
