// What has been chosen is kept only in the page's memory, so loading it again starts over.
const main = document.querySelector("main");
const post = (path, body) => fetch(path, { method: "POST", body: JSON.stringify(body) });

function show(html, submit) {
  main.innerHTML = html + '<p role="alert"></p>';
  main.querySelector("form")?.addEventListener("submit", (event) => {
    event.preventDefault();
    submit(Object.fromEntries(new FormData(event.target)));
  });
}

const say = (text) => (main.querySelector("[role=alert]").textContent = text);

function signIn() {
  show(`<h1>Sign in</h1><form>
    <p><label>Email <input name="email" type="email" required></label>
    <p><label>Password <input name="password" type="password" required></label>
    <p><button>Sign in</button></form>`, async (values) => {
    const answer = await post("/api/session", values);
    if (!answer.ok) return say(await answer.text());
    history.pushState(null, "", "/rooms");
    await start();
  });
}

function choose(offer) {
  show(`<h1>Find a room</h1><form>
    <p><label>Room <select name="room">${offer.Rooms.map((room) => `<option>${room}`).join("")}</select></label>
    <p><label>Date <input name="date" type="date" required></label>
    <p><label>Time <input name="time" type="time" required></label>
    <p><button>Next</button></form>`, (chosen) => review(offer, chosen));
}

function review(offer, chosen) {
  history.pushState(null, "", "/rooms/review");
  show(`<h1>Review</h1><p>${chosen.room} on ${chosen.date} at ${chosen.time}, for €${offer.Price}.</p><form>
    <input type="hidden" name="token" value="${offer.Token}">
    <p><label>Title <input name="title"></label>
    <p><button>Book room</button></form>`, async (values) => {
    const text = await (await post("/api/bookings", { ...chosen, ...values })).text();
    show("<h1>Thank you</h1>");
    say(text);
  });
}

async function start() {
  const answer = await fetch("/api/rooms");
  if (answer.ok) choose(await answer.json());
  else signIn();
}

start();
