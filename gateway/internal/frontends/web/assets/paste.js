// A console on a phone's home screen has no address bar and may have its own storage, so no link can be opened in it.
import { h } from "./dom.js";
import { field } from "./parts.js";
import { t } from "./words.js";

export function pasteLink() {
  const link = h("input", { required: true, pattern: ".*#code=.+", autocomplete: "off", autocapitalize: "off", spellcheck: "false" });
  const onsubmit = (event) => {
    event.preventDefault();
    location.hash = link.value.slice(link.value.indexOf("#code=")).trim();
  };
  return h("form.stack.tight", { onsubmit }, field(t("Or paste the link here"), link), h("button.button", t("Sign in")));
}
