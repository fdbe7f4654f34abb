import { h } from "./dom.js";
import { language, t } from "./words.js";

// locale leaves English to the browser, which knows the reader's order of day and month.
export const locale = language === "zh" ? "zh-CN" : navigator.languages.find((tag) => tag.startsWith("en")) ?? "en";

// time shows a moment in the browser's zone, with as much of the date as is needed.
export function time(text) {
  const [at, now] = [new Date(text), new Date()];
  const options = { hour: "numeric", minute: "2-digit" };
  if (at.toDateString() !== now.toDateString()) Object.assign(options, { month: "short", day: "numeric" });
  if (at.getFullYear() !== now.getFullYear()) options.year = "numeric";
  return h("time", { datetime: text, title: at.toLocaleString(locale) }, at.toLocaleString(locale, options));
}

export function duration(milliseconds) {
  const seconds = milliseconds / 1000;
  if (seconds < 1) return t("{0} ms", milliseconds);
  if (seconds < 90) return t("{0} s", seconds.toFixed(1));
  return seconds < 5400 ? t("{0} min", Math.round(seconds / 60)) : t("{0} h", (seconds / 3600).toFixed(1));
}

export const compact = (number) => number.toLocaleString("en", { notation: "compact", maximumFractionDigits: 1 });

export const dollars = (amount) => "$" + amount.toFixed(amount > 0 && amount < 0.01 ? 4 : 2);

// cost never passes off an unknown price as nothing.
export function cost(usage) {
  if (usage.unpriced_calls === 0) return dollars(usage.cost_usd);
  return usage.unpriced_calls === usage.calls ? t("no price") : t("over {0}", dollars(usage.cost_usd));
}

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

// sentence shows one of the gateway's messages, in which commands stand between backticks.
export function sentence(text) {
  const whole = (/^[a-z]+ /.test(text) ? capital(text) : text) + (/[.?!。？！”\n]$/.test(text) ? "" : /\p{sc=Han}$/u.test(text) ? "。" : ".");
  return whole.split("`").map((piece, i) => (i % 2 ? h("code", piece) : piece));
}

// facts is a line of small print.
export const facts = (...items) => h("div.facts", items.map((item) => item && h("span", item)));

// jpeg returns an address for a picture in base64, which the caller revokes.
export const jpeg = (base64) => URL.createObjectURL(new Blob([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))], { type: "image/jpeg" }));
