// The shell: signing in, the menu, and the page that the address names.
import { follow, get, session } from "./api.js";
import { fill, h, icon } from "./dom.js";
import { approvals } from "./pages/approvals.js";
import { autopilot } from "./pages/autopilot.js";
import { browser } from "./pages/browser.js";
import { chat } from "./pages/chat.js";
import { conversations } from "./pages/conversations.js";
import { deliveries } from "./pages/deliveries.js";
import { health } from "./pages/health.js";
import { memory } from "./pages/memory.js";
import { people } from "./pages/people.js";
import { persona } from "./pages/persona.js";
import { schedules } from "./pages/schedules.js";
import { secrets } from "./pages/secrets.js";
import { settings } from "./pages/settings.js";
import { setup } from "./pages/setup.js";
import { spend } from "./pages/spend.js";
import { tasks } from "./pages/tasks.js";
import { button, empty, link, problem } from "./parts.js";
import { pasteLink } from "./paste.js";
import { language, parts, setLanguage, t } from "./words.js";

// Each page takes a view: its root element, the rest of its path as id, its query,
// and a signal that fires when it is left.
const menu = [
  ["", { chat, approvals, conversations }],
  [t("Agent"), { memory, persona, secrets }],
  [t("Work"), { schedules, tasks, autopilot, browser }],
  [t("Gateway"), { people, spend, health, deliveries, setup, settings }],
];
const titles = {
  chat: t("Chat"), approvals: t("Approvals"), conversations: t("Conversations"), memory: t("Memory"), persona: t("Persona"), secrets: t("Secrets"),
  schedules: t("Schedules"), tasks: t("Tasks"), autopilot: t("Autopilot"), browser: t("Browser"), people: t("People"), spend: t("Spend"), health: t("Health"),
  deliveries: t("Deliveries"), setup: t("Set up"), settings: t("Settings"),
};
const pages = new Map(menu.flatMap(([, members]) => Object.entries(members)));
// counted names the overview's figure that stands beside a page.
const counted = { approvals: "approvals", people: "strangers", health: "problems", deliveries: "deliveries" };

const app = document.getElementById("app");
const brand = () => h("span.brand", h("img", { src: "/assets/icon.svg", alt: "" }), "ohmo");
const otherLanguage = () => button(language === "zh" ? "English" : "中文", () => setLanguage(language === "zh" ? "en" : "zh"), { look: "quiet" });
let shell, visit;

function showSignIn(reason) {
  visit?.abort();
  shell?.life.abort();
  shell = undefined;
  document.title = t("Sign in") + " · ohmo";
  fill(app, h("main.gate", h("div.card.stack.tight",
    h("div.actions.foot", brand(), otherLanguage()),
    h("h1", t("Sign in from your terminal")),
    reason && problem(reason),
    h("p", t("Run this where the gateway runs, and open the link that it prints:")),
    h("pre", "ohmo web"),
    h("p.muted", parts("In a clone, that is {0}. The link works once, and this browser then stays signed in for 30 days.", h("code", "go run ./cmd/ohmo web"))),
    pasteLink(),
  )));
}

function openShell() {
  const links = new Map([...pages.keys()].map((name) => [name, h("a", { href: link(name) }, icon(name), titles[name], h("span.count"))]));
  const showMenu = (shown) => (toggle.ariaExpanded = String(shown));
  const toggle = h("button.button.quiet.toggle", { "aria-label": t("Menu"), "aria-expanded": "false", onclick: () => showMenu(toggle.ariaExpanded !== "true") }, icon("menu"));
  const nav = h("nav.menu", { "aria-label": t("Pages"), onclick: () => showMenu(false) },
    menu.map(([group, members]) => [group && h("div.group", group), Object.keys(members).map((name) => links.get(name))]),
    h("div.actions.foot", button([icon("out"), t("Sign out")], session.end, { look: "quiet", key: "sign out" }), otherLanguage()),
  );
  const outage = h("div.outage", { role: "alert" });
  const main = h("main", { tabindex: 0 });
  fill(app, h("div.shell",
    h("button.button.skip", { onclick: () => main.focus() }, t("Skip to the page")),
    h("aside", { onkeydown: (event) => event.key === "Escape" && showMenu(false) }, h("div.bar", brand(), toggle), nav),
    h("div.content", outage, main),
  ));
  const life = new AbortController();
  follow("overview", life.signal, (counts) => {
    fill(outage);
    for (const [name, figure] of Object.entries(counted)) fill(links.get(name).lastChild, counts[figure] > 0 && counts[figure]);
    toggle.classList.toggle("marked", Object.values(counts).some((n) => n > 0));
  }, () => fill(outage, t("The gateway does not answer. What you see may be out of date; trying again.")));
  return { links, main, life };
}

function showPage() {
  shell ??= openShell();
  const [, name, id, search] = /^(?:#\/([^/?]*)\/?([^?]*)\??(.*))?/.exec(location.hash);
  const current = name || "chat";
  for (const [other, element] of shell.links) element.ariaCurrent = other === current ? "page" : null;
  for (const open of app.querySelectorAll("dialog")) open.close();
  visit?.abort();
  visit = new AbortController();
  document.title = pages.has(current) ? `${titles[current]} · ohmo` : "ohmo";
  shell.main.scrollTop = 0;
  shell.main.focus();
  const draw = pages.get(current) ?? ((view) => fill(view.root, h("div.page", empty("conversations", t("There is no such page"), t("Choose one from the menu.")))));
  draw({ root: shell.main, id, query: new URLSearchParams(search), signal: visit.signal });
}

async function route() {
  const code = /^#code=(.*)/.exec(location.hash)?.[1];
  if (code !== undefined) {
    history.replaceState(null, "", "/");
    try {
      await session.begin(code);
      if ((await get("health")).no_model) history.replaceState(null, "", link("setup"));
    } catch (error) {
      // Someone who opens their link a second time is signed in already.
      if (!session.token) return showSignIn(error.message);
    }
  }
  if (session.token) showPage();
  else showSignIn();
}

addEventListener("hashchange", route);
addEventListener("signedout", () => showSignIn());
// Another tab has signed in or out.
addEventListener("storage", () => Boolean(session.token) !== Boolean(shell) && route());
route();
