// The page that a secret's link opens. It needs no session: the code in the link is its authority.
import { fill, h } from "./dom.js";
import { field, problem, secretInput } from "./parts.js";
import { t } from "./words.js";

const code = location.hash.slice(1);
const card = h("div.card.stack.tight");
fill(document.getElementById("app"), h("main.gate", card));

async function post(route, value) {
  const response = await fetch("/api/v1/secret-link/" + route, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ code, value }),
  }).catch(() => undefined);
  const answer = await response?.json().catch(() => undefined);
  if (!response?.ok) throw new Error(answer?.error ?? t("The gateway does not answer. Is it running?"));
  return answer;
}

function show(words) {
  document.documentElement.lang = words.language;
  const [input, failure, confirm] = [secretInput(), h("div"), h("button.button.primary", words.verb)];
  const submit = async (event) => {
    event.preventDefault();
    confirm.disabled = true;
    try {
      await post("enter", input.value);
      fill(card, h("p", { role: "status" }, words.done));
    } catch (error) {
      fill(failure, problem(error.message));
    }
    confirm.disabled = false;
  };
  fill(card, h("form.stack.tight", { onsubmit: submit },
    h("h1", words.title),
    h("p", words.lead),
    h("pre", words.hosts.join("\n")),
    words.replaces && h("p", words.replaces),
    field(words.label, input),
    failure,
    h("div.actions.end", confirm),
  ));
  input.focus();
}

// A second link, opened in the same tab, differs only in its fragment.
addEventListener("hashchange", () => location.reload());
post("show").then(show, (error) => fill(card, problem(error.message)));
