import { fill, h } from "../../dom.js";
import { button, field } from "../../parts.js";
import { t } from "../../words.js";
import { ask, change, trial } from "./change.js";
import { depending, hiddenInput, input, select } from "./controls.js";
import { signIn } from "./signin.js";

export function chooseModel({ profile, model, services }) {
  const label = (s) => (s.host && s.host !== s.label.replace(/-(\d+)$/, ":$1") ? `${s.label} (${s.host})` : s.host || s.label);
  const chosen = select("profile", [...services.map((s) => [s.profile, label(s)]), ["", t("Another service")]], profile ?? (services.find((s) => s.ready) ?? services[0])?.profile);
  trial(t("Choose a model"), [
    field(t("Service"), chosen),
    depending(chosen, (name) => {
      const service = services.find((s) => s.profile === name);
      return [service ? region(service) : address(), credential(service), modelName(service && (name === profile ? model : service.model))];
    }),
  ], (values, say) => change("POST", "model", values, say));
}

const address = () => [
  field(t("Its address"), input("address", { required: true, inputmode: "url", placeholder: "https://api.example.com/v1" })),
  field(t("Its API"), select("format", [["openai", t("OpenAI chat (most services)")], ["responses", "OpenAI Responses"], ["anthropic", "Anthropic Messages"]])),
];

const region = (service) => service.region && field(t("Your account's region"),
  select("region", [["china", t("Mainland China")], ["international", t("International")]], service.region), t("A key works in only one."));

function credential(service = {}) {
  const kept = service.ready && t("Leave it empty to keep the one that ohmo has.");
  switch (service.login) {
    case "chatgpt": {
      const element = signIn(service.ready ? t("Sign in again") : t("Sign in with ChatGPT"), "model/sign-in", {
        body: { profile: service.profile }, done: () => element.closest("form").requestSubmit(),
      });
      return element;
    }
    case "codex":
      return h("p.muted", t("This uses the login of the Codex program on ohmo's machine."));
    case "claude":
      return field(t("Access token"), hiddenInput("key"), kept || t("From `claude setup-token`. Claude Code must be installed on ohmo's machine."));
    case "copilot":
      return field(t("Access token"), hiddenInput("key"), kept || t("A GitHub token that may use Copilot."));
  }
  return field(t("API key"), hiddenInput("key"), kept || t("It is never shown again. A service on ohmo's machine may need none."));
}

function modelName(value) {
  const name = input("model", { value, required: true });
  const listed = h("div");
  const list = button(t("List models"), async () => {
    const { names } = await ask("model/names", Object.fromEntries(new FormData(name.form)));
    if (names.length === 0) return void fill(listed, h("p.muted", t("The service listed none. Check the key, or type the model's name.")));
    name.value ||= names[0];
    const choice = select(undefined, [["", t("Choose one…")], ...names.map((n) => [n, n])], name.value);
    choice.addEventListener("change", () => (name.value = choice.value || name.value));
    fill(listed, field(t("The service's models"), choice));
  });
  return [h("div.joined", field(t("Model"), name), list), listed];
}
