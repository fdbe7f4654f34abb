import { h } from "../dom.js";
import { capital, compact, cost, count, dollars } from "../format.js";
import { empty, fold, link, live, page, section, tabs, tile } from "../parts.js";

const figures = ["calls", "input_tokens", "cached_tokens", "output_tokens", "cost_usd", "unpriced_calls"];
const colours = 6;
const measures = {
  cost: { of: (usage) => usage.cost_usd, show: dollars },
  tokens: { of: (usage) => usage.input_tokens + usage.output_tokens, show: compact },
};

const total = (rows) => Object.fromEntries(figures.map((name) => [name, rows.reduce((sum, row) => sum + row[name], 0)]));

// sums totals the rows that share a key, the dearest first.
function sums(rows, key, label = key) {
  const groups = [...Map.groupBy(rows, (row) => row[key]).values()];
  return groups.map((group) => ({ id: group[0][key], label: group[0][label] || "Nobody", ...total(group) })).sort((a, b) => b.cost_usd - a.cost_usd || b.input_tokens - a.input_tokens);
}

export function spend(view) {
  const days = view.query.get("days") ?? "30";
  const chosen = view.query.get("by");
  const periods = tabs("Period", days + " days", ["7", "30", "90"].map((n) => [n + " days", link("spend", { days: n, by: chosen })]));
  const body = page(view, "Spend", "What the models have cost, by the prices that ohmo knows.", periods);
  live(view, body, "spend?days=" + encodeURIComponent(days), ({ from, to, rows, budgets }) => {
    const limits = budgets.length > 0 && section("Budgets", h("div.card.stack.tight", budgets.map((b) => h("label.field", b.text, h("progress", { value: Math.min(1, b.used) })))));
    if (rows.length === 0) return [empty("spend", "Nothing spent", "No model was called in this time."), limits];
    const all = total(rows);
    const by = Object.hasOwn(measures, chosen) ? chosen : all.cost_usd > 0 ? "cost" : "tokens";
    const people = sums(rows, "person", "name");
    return [
      h("div.tiles", tile("Cost", capital(cost(all))), tile("Model calls", all.calls.toLocaleString("en")), tile("Tokens in", compact(all.input_tokens)), tile("Tokens out", compact(all.output_tokens))),
      all.unpriced_calls > 0 && h("div.notice", `The cost leaves out ${count(all.unpriced_calls, "call")} of models whose price is unknown.`),
      h("section.card.stack.tight",
        h("div.actions", h("h2.grow", "By day and person"), tabs("Measure", capital(by), Object.keys(measures).map((name) => [capital(name), link("spend", { days, by: name })]))),
        chart(daysBetween(from, to), rows, people, measures[by]),
        fold("days", "As a table", table("Day", sums(rows, "day").sort((a, b) => b.id.localeCompare(a.id)))),
      ),
      limits,
      h("div.card.flush", table("Person", people)),
      h("div.card.flush", table("Model", sums(rows, "model"))),
    ];
  });
}

function daysBetween(from, to) {
  const days = [];
  for (const at = new Date(from); at <= new Date(to); at.setUTCDate(at.getUTCDate() + 1)) days.push(at.toISOString().slice(0, 10));
  return days;
}

const dayName = (day) => new Date(day).toLocaleDateString(undefined, { month: "short", day: "numeric", timeZone: "UTC" });

// ceiling rounds up to a number that halves neatly.
function ceiling(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return value > 0 ? [1, 2, 4, 6, 8, 10].find((step) => step * power >= value) * power : 1;
}

function chart(days, rows, people, measure) {
  // The last colour stands for all those who are left.
  const series = people.slice(0, colours).map((p, i) => ({ label: p.label, ids: [p.id], colour: "colour" + i }));
  if (people.length > colours) Object.assign(series.at(-1), { label: "Others", ids: people.slice(colours - 1).map((p) => p.id) });
  const byDay = Map.groupBy(rows, (row) => row.day);
  const amount = (day, ids) => measure.of(total((byDay.get(day) ?? []).filter((row) => !ids || ids.includes(row.person))));
  const top = ceiling(Math.max(...days.map((day) => amount(day))));
  const bar = (day) => {
    const parts = series.map((s) => ({ ...s, value: amount(day, s.ids) })).filter((s) => s.value > 0);
    const title = [dayName(day), ...parts.map((s) => `${s.label}: ${measure.show(s.value)}`)].join("\n");
    return h("div.day", { title }, parts.map((s) => h("i." + s.colour, { style: { height: (100 * s.value) / top + "%" } })));
  };
  return [
    h("div.chart", { role: "img", "aria-label": "A bar for each day. The table below has the figures." },
      h("div.scale", [top, top / 2, 0].map((value) => h("span", measure.show(value)))),
      h("div.bars", days.map(bar)),
      h("div.dates", [days[0], days[days.length >> 1], days.at(-1)].map((day) => h("span", dayName(day)))),
    ),
    h("div.legend", series.map((s) => h("span", h("i." + s.colour), s.label))),
  ];
}

function table(name, groups) {
  return h("div.scroller", h("table.figures",
    h("thead", h("tr", [name, "Calls", "In", "Cached", "Out", "Cost"].map((title) => h("th", { scope: "col" }, title)))),
    h("tbody", groups.map((g) => h("tr", h("td", g.label), [g.calls, g.input_tokens, g.cached_tokens, g.output_tokens].map((n) => h("td", compact(n))), h("td", cost(g))))),
  ));
}
