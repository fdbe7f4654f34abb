import { h } from "../dom.js";
import { capital, facts, time } from "../format.js";
import { badge, empty, live, order, page, row, rows, titled } from "../parts.js";
import { t } from "../words.js";

export function deliveries(view) {
  const body = page(view, t("Deliveries"), t("Replies that have not arrived. ohmo keeps trying through an outage. What a chat app refused, or ohmo gave up, waits for you."));
  live(view, body, "deliveries", ({ deliveries }) =>
    deliveries.length ? rows(deliveries, delivery) : empty("deliveries", t("No delivery has failed"), t("A reply that cannot be sent appears here, with the reason.")));
}

function delivery(d) {
  return row(
    [
      titled(`${capital(d.to.channel)} ${d.to.chat ?? d.to.user}`, badge(d.state)),
      h("p.verbatim", d.text || d.file),
      h("p.verbatim.reason", d.error),
      facts(time(d.at), d.failures > 1 && t("{0} tries", d.failures)),
    ],
    d.can_retry && order(t("Retry"), `deliveries/${d.id}/retry`),
    order(t("Dismiss"), `deliveries/${d.id}/dismiss`),
  );
}
