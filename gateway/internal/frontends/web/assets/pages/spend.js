import { h } from "../dom.js";
import { capital, compact, cost, dollars, locale } from "../format.js";
import { badge, empty, fold, link, live, page, section, tabs, tile, titled } from "../parts.js";
import { t } from "../words.js";

const figures = ["calls", "input_tokens", "cached_tokens", "output_tokens", "cost_usd", "unpriced_calls"];
const colours = 6;
const measures = {
  cost: { name: t("Cost"), of: (usage) => usage.cost_usd, show: dollars },
  tokens: { name: t("Tokens"), of: (usage) => usage.input_tokens + usage.output_tokens, show: compact },
};

const total = (rows) => Object.fromEntries(figures.map((name) => [name, rows.reduce((sum, row) => sum + row[name], 0)]));

// sums totals the rows that share a key, the dearest first.
function sums(rows, key, label = key) {
  const groups = [...Map.groupBy(rows, (row) => row[key]).values()];
  return groups.map((group) => ({ id: group[0][key], label: group[0][label] || t("Nobody"), ...total(group) })).sort((a, b) => b.cost_usd - a.cost_usd || b.input_tokens - a.input_tokens);
}

const period = (days) => (days === "1" ? t("Today") : t("{0} days", days));

function budget(b) {
  return h("div.field",
    b.name && titled(b.name, b.waiting && h("a", { href: link("approvals") }, badge("parked"))),
    h("div.actions", h("span.grow", b.text), h("strong", b.left)),
    h("progress", { value: Math.min(1, b.used), "aria-label": b.text }),
  );
}

export function spend(view) {
  const days = view.query.get("days") ?? "30";
  const chosen = view.query.get("by");
  const periods = tabs(t("Period"), period(days), ["1", "7", "30", "90"].map((n) => [period(n), link("spend", { days: n, by: chosen })]));
  const body = page(view, t("Spend"), t("What the models have cost, by the prices that ohmo knows."), periods);
  live(view, body, `spend?top=${colours - 1}&days=` + encodeURIComponent(days), ({ from, to, rows, people: spenders, budgets, members }) => {
    const limits = [[t("Budgets"), budgets], [t("Members' budgets"), members]].map(([title, list]) => list.length > 0 && section(title, h("div.card.stack.tight", list.map(budget))));
    if (rows.length === 0) return [empty("spend", t("Nothing spent"), t("No model was called in this time.")), limits];
    const all = total(rows);
    const by = Object.hasOwn(measures, chosen) ? chosen : all.cost_usd > 0 ? "cost" : "tokens";
    const people = sums(rows, "person", "name");
    return [
      h("div.tiles", tile(t("Cost"), capital(cost(all))), tile(t("Model calls"), all.calls.toLocaleString("en")), tile(t("Tokens in"), compact(all.input_tokens)), tile(t("Tokens out"), compact(all.output_tokens))),
      all.unpriced_calls > 0 && h("div.notice", t("The cost leaves out the calls of models whose price is unknown: {0}.", all.unpriced_calls)),
      from !== to && h("section.card.stack.tight",
        h("div.actions", h("h2.grow", t("By day and person")), tabs(t("Measure"), measures[by].name, Object.entries(measures).map(([key, { name }]) => [name, link("spend", { days, by: key })]))),
        chart(daysBetween(from, to), rows, people, measures[by]),
        fold("days", t("As a table"), table(t("Day"), sums(rows, "day").sort((a, b) => b.id.localeCompare(a.id)))),
      ),
      limits,
      h("div.card.flush", table(t("Person"), sums(spenders, "person", "name"))),
      h("div.card.flush", table(t("Model"), sums(rows, "model"))),
    ];
  });
}

function daysBetween(from, to) {
  const days = [];
  for (const at = new Date(from); at <= new Date(to); at.setUTCDate(at.getUTCDate() + 1)) days.push(at.toISOString().slice(0, 10));
  return days;
}

const dayName = (day) => new Date(day).toLocaleDateString(locale, { month: "short", day: "numeric", timeZone: "UTC" });

// ceiling rounds up to a number that halves neatly.
function ceiling(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return value > 0 ? [1, 2, 4, 6, 8, 10].find((step) => step * power >= value) * power : 1;
}

function chart(days, rows, people, measure) {
  const series = people.map((p, i) => ({ label: p.label, ids: [p.id], colour: "colour" + i }));
  const byDay = Map.groupBy(rows, (row) => row.day);
  const amount = (day, ids) => measure.of(total((byDay.get(day) ?? []).filter((row) => !ids || ids.includes(row.person))));
  const top = ceiling(Math.max(...days.map((day) => amount(day))));
  const bar = (day) => {
    const parts = series.map((s) => ({ ...s, value: amount(day, s.ids) })).filter((s) => s.value > 0);
    const title = [dayName(day), ...parts.map((s) => `${s.label}: ${measure.show(s.value)}`)].join("\n");
    return h("div.day", { title }, parts.map((s) => h("i." + s.colour, { style: { height: (100 * s.value) / top + "%" } })));
  };
  return [
    h("div.chart", { role: "img", "aria-label": t("A bar for each day. The table below has the figures.") },
      h("div.scale", [top, top / 2, 0].map((value) => h("span", measure.show(value)))),
      h("div.bars", days.map(bar)),
      h("div.dates", [days[0], days[days.length >> 1], days.at(-1)].map((day) => h("span", dayName(day)))),
    ),
    h("div.legend", series.map((s) => h("span", h("i." + s.colour), s.label))),
  ];
}

function table(name, groups) {
  return h("div.scroller", { tabindex: 0, role: "region", "aria-label": name }, h("table.figures",
    h("thead", h("tr", [name, t("Calls"), t("In"), t("Cached"), t("Out"), t("Cost")].map((title) => h("th", { scope: "col" }, title)))),
    h("tbody", groups.map((g) => h("tr", h("td", g.label), [g.calls, g.input_tokens, g.cached_tokens, g.output_tokens].map((n) => h("td", compact(n))), h("td", cost(g))))),
  ));
}
