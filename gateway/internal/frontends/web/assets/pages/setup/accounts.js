// The owner's mail and calendars.
import { h } from "../../dom.js";
import { facts } from "../../format.js";
import { button, destroy, field, row, titled } from "../../parts.js";
import { t } from "../../words.js";
import { change, trial } from "./change.js";
import { depending, hiddenInput, input, linked, select } from "./controls.js";

export function accountList({ stored, providers }) {
  return [
    stored.map(({ kind, name, host, read_only }) => row(
      [titled(name), facts(kind === "mail" ? t("Mail") : t("Calendar"), host, read_only && t("read-only"))],
      destroy(t("Remove"), name, t("ohmo forgets it and its password. Nothing on its server changes."), () => change("DELETE", "accounts?" + new URLSearchParams({ kind, name }))),
    )),
    h("div.actions", button(t("Add mail"), () => addMail(providers)), button(t("Add a calendar"), () => addCalendar(providers))),
  ];
}

const save = (kind) => (values) => change("POST", "accounts", { ...values, kind, provider: values.provider === "feed" ? "" : values.provider });

const password = (provider) => [
  field(t("Password"), hiddenInput("password", { required: true })),
  provider?.password_help && h("p.help", linked(provider.password_help)),
];

function addMail(providers) {
  const offered = providers.filter((p) => p.mail);
  const chosen = select("provider", [...offered.map((p) => [p.id, p.name]), ["", t("Another service")]]);
  const address = input("address", { required: true, inputmode: "email", placeholder: "ann@example.com" });
  // A password must not go to the first provider of the list only because it stood there.
  address.addEventListener("change", () => {
    const id = offered.find((p) => p.domains.includes(address.value.trim().toLowerCase().split("@")[1]))?.id ?? "";
    if (chosen.value === id) return;
    chosen.value = id;
    chosen.dispatchEvent(new Event("change"));
  });
  trial(t("Add mail"), [
    field(t("Your mail address"), address),
    field(t("Your name, as recipients see it"), input("name", { autocapitalize: "words" })),
    field(t("Service"), chosen),
    depending(chosen, (id) => [
      !id && [
        field(t("IMAP server"), input("imap", { placeholder: "mail.example.com" })),
        field(t("SMTP server"), input("smtp", { placeholder: "mail.example.com:587" }), t("Add the port if it is not the usual one for TLS.")),
        field(t("User name"), input("user"), t("Leave it empty if it is your address.")),
      ],
      password(offered.find((p) => p.id === id)),
    ]),
  ], save("mail"));
}

function addCalendar(providers) {
  const offered = providers.filter((p) => p.calendar);
  const chosen = select("provider", [
    ...offered.map((p) => [p.id, p.name]), ["", t("Another CalDAV server, such as Nextcloud")], ["feed", t("Google, Outlook or an ICS address, read-only")],
  ]);
  trial(t("Add a calendar"), [
    field(t("Where it is"), chosen),
    depending(chosen, (id) => {
      if (id === "feed") return [field(t("Its ICS address"), hiddenInput("address", { required: true })), providers.map((p) => p.feed_help && h("p.help", p.feed_help))];
      if (id) return [field(t("The address that you sign in with"), input("address", { required: true, inputmode: "email" })), password(offered.find((p) => p.id === id))];
      return [
        field(t("Its address"), input("address", { required: true, inputmode: "url", placeholder: "https://dav.example.com" })),
        field(t("User name"), input("user", { required: true })),
        password(),
      ];
    }),
  ], save("calendar"));
}
