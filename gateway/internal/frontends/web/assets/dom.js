// Every element of the console is made here. A string child becomes a text node,
// and the page's policy forbids making HTML from strings, so text stays text.

// h("a.button", {href, onclick}, "Open") makes an element. Children may be nested
// in arrays; those that are false, null, undefined or "" are left out.
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
      else if (name === "style") Object.assign(element.style, value);
      else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
    }
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  const content = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) {
    if (child !== false && child != null && child !== "") content.append(child);
  }
  element.replaceChildren(content);
  return element;
}

// redraw is fill for what someone may be using: elements with the same data-key
// stay focused and open.
export function redraw(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement;
  const open = new Set([...element.querySelectorAll("details[open]")].map((d) => d.dataset.key));
  fill(element, children);
  for (const details of element.querySelectorAll("details")) details.open ||= open.has(details.dataset.key);
  if (!focused) return;
  const twin = focused.dataset.key && element.querySelector(`${focused.tagName}[data-key="${CSS.escape(focused.dataset.key)}"]`);
  (twin || element.closest("main"))?.focus({ preventScroll: true });
}

const strokes = {
  chat: "M5 4h14a2 2 0 0 1 2 2v9a2 2 0 0 1-2 2h-8l-5 4v-4H5a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2z",
  approvals: "M12 3l8 3v6c0 4-3 7.5-8 9-5-1.5-8-5-8-9V6zM8.5 12l2.5 2.5 4.5-5",
  conversations: "M4 6h16M4 12h16M4 18h10",
  memory: "M7 3h10a1 1 0 0 1 1 1v17l-6-4-6 4V4a1 1 0 0 1 1-1z",
  persona: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM8.5 14.5a4.5 4.5 0 0 0 7 0M9 9.5v.5M15 9.5v.5",
  secrets: "M6 11h12v9H6zM8.5 11V8a3.5 3.5 0 0 1 7 0v3M12 14.5v2",
  schedules: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 7v5l3.5 2",
  tasks: "M3 7l2 2 4-4M3 17l2 2 4-4M13 7h8M13 17h8",
  autopilot: "M6 8v8M6 3a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5zM6 16a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5zM18 16a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5zM18 16V9a3 3 0 0 0-3-3h-2",
  browser: "M4 5h16a1 1 0 0 1 1 1v12a1 1 0 0 1-1 1H4a1 1 0 0 1-1-1V6a1 1 0 0 1 1-1zM3 9.5h18M6 7.25h.5",
  people: "M9 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM2 20c1-3 3.5-4.5 7-4.5s6 1.5 7 4.5M16 4.5a4 4 0 0 1 0 7M19 16c1.5.8 2.5 2 3 4",
  spend: "M5 20v-7M12 20V4M19 20V9",
  health: "M2 12h5l3-8 4 16 3-8h5",
  deliveries: "M4 5h16a1 1 0 0 1 1 1v12a1 1 0 0 1-1 1H4a1 1 0 0 1-1-1V6a1 1 0 0 1 1-1zM3 7l9 7 9-7",
  setup: "M9 3v5M15 3v5M6 8h12v4a6 6 0 0 1-12 0zM12 18v3",
  settings: "M4 7h9M17 7h3M4 17h3M11 17h9M15 5a2 2 0 1 0 0 4 2 2 0 0 0 0-4zM9 15a2 2 0 1 0 0 4 2 2 0 0 0 0-4z",
  done: "M5 12.5l4.5 4.5L19 7.5",
  menu: "M4 6h16M4 12h16M4 18h16",
  out: "M10 4H5v16h5M15 8l4 4-4 4M19 12H9",
  send: "M12 19V5M6 11l6-6 6 6",
  stop: "M7 7h10v10H7z",
  add: "M12 5v14M5 12h14",
  close: "M6 6l12 12M18 6L6 18",
  done: "M5 12.5l4.5 4.5L19 7.5",
  history: "M4 12a8 8 0 1 0 2.5-5.8L4 8.5M4 4v4.5h4.5M12 8v4.5l3 1.5",
  compose: "M11 5H5v14h14v-6M18 3l3 3-8.5 8.5-4 1 1-4z",
  microphone: "M12 3a3 3 0 0 0-3 3v5a3 3 0 0 0 6 0V6a3 3 0 0 0-3-3zM5.5 11a6.5 6.5 0 0 0 13 0M12 17.5V21",
  bell: "M6 17v-6a6 6 0 0 1 12 0v6M4 17h16M10 20.5h4",
  file: "M6 3h8l5 5v13H6zM14 3v5h5",
};

export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", strokes[name]);
  svg.append(path);
  return svg;
}
