// This runs in a world of its own in each page, which the page's scripts cannot see or change.
// `this` is an element, if the call is about one. What is thrown goes to the model.
// eslint-disable-next-line no-unused-vars -- The browser is given the function itself.
function call(name, ...args) {
  const controls = "a[href], button, input, select, textarea, summary, [role=button], [role=link], [role=menuitem]";
  const dialogs = "dialog, [role=dialog], [role=alertdialog]";
  const line = (text) => (text ?? "").replace(/\s+/g, " ").trim();
  const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.getRootNode().host;
  const ancestors = (node) => (node ? [node, ...ancestors(parentOf(node))] : []);
  const closest = (node, selector) => ancestors(node).find((e) => e.matches?.(selector));
  const shown = (e) => e.checkVisibility({ visibilityProperty: true });
  const isToggle = (e) => e.type === "checkbox" || e.type === "radio";
  const isButton = (e) => e.matches("button, input[type=submit], input[type=image], input[type=button], input[type=reset]");
  const submits = (e) => isButton(e) && (e.type === "submit" || e.type === "image") && Boolean(e.form);
  const delay = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
  const drawn = () => Promise.race([delay(500), new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)))]);

  function* within(root) {
    for (const e of root.querySelectorAll("*")) {
      yield e;
      if (e.shadowRoot) yield* within(e.shadowRoot);
    }
  }

  function labelOf(e) {
    const named = (e.getAttribute("aria-labelledby") ?? "").split(" ").map((id) => e.getRootNode().getElementById(id)?.textContent ?? "").join(" ");
    const label = [...(e.labels?.[0]?.childNodes ?? [])].filter((node) => !node.contains(e)).map((node) => node.textContent).join(" ");
    const own = isButton(e) && e.localName === "input" ? e.value || e.alt : !e.matches("input, select, textarea") && !e.isContentEditable && e.innerText;
    return [named, e.ariaLabel, label, own || "", e.title, e.placeholder, e.getAttribute("name")].map(line).find(Boolean)?.slice(0, 200) ?? "";
  }

  function fieldOf(e) {
    let value = e.isContentEditable ? e.innerText : e.value;
    if (isToggle(e)) value = e.checked ? "✓" : "";
    if (e.localName === "select") value = [...e.selectedOptions].map((option) => option.label).join(", ");
    if (e.type === "file") value = [...e.files].map((file) => `${file.name} (${file.size} bytes)`).join(", ");
    const concealed = e.type === "password" || e.style.webkitTextSecurity === "disc";
    return {
      label: labelOf(e), name: e.getAttribute("name") ?? "", type: e.isContentEditable ? "textarea" : e.type, autocomplete: e.autocomplete ?? "",
      value: value.slice(0, 20000), concealed, hidden: !shown(e) && e.type !== "file" && !isToggle(e),
    };
  }

  const isField = (e) => (e.matches("input, select, textarea") && !isButton(e)) || (e.isContentEditable && !e.parentElement?.isContentEditable);

  // scopeOf returns what a control belongs to: its form or dialog, or else the nearest part of the page that says more than it does.
  function scopeOf(e) {
    const own = line(e.innerText).length;
    const saysMore = (above) => line(above.innerText).length > own + 30 || above.matches("tr, li") || [...within(above)].some((other) => other !== e && isField(other));
    return e.form ?? closest(e, "form, " + dialogs) ?? ancestors(e).slice(1).find(saysMore) ?? document.body;
  }

  // The text that a form stands in often has what it is about, such as the price.
  function textAround(scope) {
    const text = (e) => (e.innerText ?? "").trim();
    const says = (e) => !e.matches("form") && (line(text(e)).length > line(text(scope)).length || e === document.body);
    const around = scope.matches("form") && ancestors(scope).find(says);
    return text(around && text(around).length < 2000 ? around : scope).slice(0, 20000);
  }

  function describe(enter) {
    if (!this.isConnected) throw "it is no longer on the page; read it again";
    const self = this.control ?? (isField(this) ? this : (closest(this, controls) ?? this));
    const form = self.form ?? closest(self, "form");
    const scope = scopeOf(self);
    const entersForm = enter && isField(self);
    const button = entersForm ? [...within(scope), ...(form?.elements ?? [])].find(form ? submits : isButton) : self;
    const attribute = (name) => button?.getAttribute("form" + name) ?? form?.getAttribute(name) ?? "";
    const scripted = ["onclick", "role", "data-method", "data-turbo-method", "data-confirm", "download"].some((name) => self.hasAttribute(name));
    const href = self.localName === "a" ? String(self.href) : "";
    return {
      origin: window.origin, address: location.origin + location.pathname, label: labelOf(self), href,
      button: button ? `${labelOf(button)} ${line(button.innerText)}`.slice(0, 400) : "",
      plainLink: /^https?:/.test(href) && !scripted && href.split("#")[0] !== location.href.split("#")[0],
      field: isField(self) ? fieldOf(self) : null,
      submits: entersForm || submits(self),
      searches: Boolean(closest(self, "search, [role=search], [role=searchbox]")),
      inDialog: Boolean(closest(self, dialogs)),
      method: attribute("method").toLowerCase(), action: attribute("action") && (URL.parse(attribute("action"), document.baseURI)?.href ?? ""),
      fields: [...new Set([...within(scope), ...(form?.elements ?? [])])].filter(isField).slice(0, 500).map(fieldOf),
      text: textAround(scope),
    };
  }

  function requireUsable(e) {
    if (!e.isConnected) throw "it is no longer on the page";
    if (e.matches(":disabled") || e.ariaDisabled === "true") throw "it is disabled";
  }

  const visiblePart = (e) => (e.labels?.[0] && (!shown(e) || e.getBoundingClientRect().width < 3) ? e.labels[0] : e);

  async function reveal() {
    const box = visiblePart(this).getBoundingClientRect();
    const inView = window === top && box.top >= 0 && box.left >= 0 && box.bottom <= innerHeight && box.right <= innerWidth;
    if (!inView || !pointIn(this).reaches) visiblePart(this).scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    await drawn();
  }

  // pointIn looks for a point at which a click reaches an element: neither what covers it, nor another control within it.
  function pointIn(e) {
    const part = visiblePart(e);
    let cover;
    for (const box of part.getClientRects()) {
      const [left, top, right, bottom] = [Math.max(box.left, 0), Math.max(box.top, 0), Math.min(box.right, innerWidth), Math.min(box.bottom, innerHeight)];
      for (const [across, down] of [[0.5, 0.5], [0.1, 0.2], [0.9, 0.8], [0.1, 0.8], [0.9, 0.2]]) {
        const [x, y] = [left + (right - left) * across, top + (bottom - top) * down];
        const hit = part.getRootNode().elementFromPoint(x, y);
        const first = ancestors(hit).find((above) => above === part || above.control === e || above.matches(controls));
        if (first && (first === part || first.control === e)) return { x, y, reaches: true };
        cover ??= hit;
      }
    }
    return { cover };
  }

  function point() {
    requireUsable(this);
    const { x, y, reaches, cover } = pointIn(this);
    if (!reaches) throw cover ? `something covers it: “${line(cover.innerText).slice(0, 80)}”` : "it cannot be seen";
    return { x, y };
  }

  // through turns a point in this frame element's page into one in its own.
  function through({ x, y }) {
    const [box, style] = [this.getBoundingClientRect(), getComputedStyle(this)];
    const scale = box.width / this.offsetWidth;
    x = box.left + (x + this.clientLeft + parseFloat(style.paddingLeft)) * scale;
    y = box.top + (y + this.clientTop + parseFloat(style.paddingTop)) * scale;
    if (this.getRootNode().elementFromPoint(x, y) !== this) throw "something covers its frame";
    return { x, y };
  }

  function announce(e) {
    for (const type of ["input", "change"]) e.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
  }

  function focus() {
    requireUsable(this);
    this.focus();
    if (!this.matches(":focus-within")) throw "it cannot take the focus; click it instead";
  }

  // type is one step from the check of the origin to the last character, so a secret cannot land elsewhere.
  function type(text, secretOrigin) {
    if (!isField(this) || isToggle(this) || this.matches("select, [type=file]")) throw "it is not a text field";
    if (this.readOnly) throw "it is read-only; click it instead";
    if (secretOrigin && window.origin !== secretOrigin) throw "the page has changed";
    focus.call(this);
    if (secretOrigin) this.style.setProperty("-webkit-text-security", "disc", "important");
    const formats = { date: "2031-03-01", time: "14:30", "datetime-local": "2031-03-01T14:30", month: "2031-03", week: "2031-W09", color: "#00ff00", range: "50" };
    if (formats[this.type]) {
      const before = this.value;
      this.value = text;
      if (this.value === text) return announce(this);
      this.value = before;
      throw `it takes a value like ${formats[this.type]}`;
    }
    if (this.isContentEditable) getSelection().selectAllChildren(this);
    else this.select();
    document.execCommand(text ? "insertText" : "delete", false, text);
    // Lists of suggestions often wait for a key.
    this.dispatchEvent(new KeyboardEvent("keyup", { key: "Unidentified", bubbles: true, composed: true }));
  }

  function select(text) {
    if (this.localName !== "select") throw "it is not a list of options; click it, and then the option";
    requireUsable(this);
    const options = [...this.options].filter((option) => !option.disabled);
    const chosen = text.split("\n").map((wanted) => {
      const found = options.find((o) => line(o.label).toLowerCase() === line(wanted).toLowerCase()) ?? options.find((o) => o.value === wanted);
      if (!found) throw `it has no option “${wanted}”. It has: ${options.map((o) => line(o.label)).join(" | ").slice(0, 4000)}`;
      return found;
    });
    if (chosen.length > 1 && !this.multiple) throw "it takes one option";
    for (const option of this.options) option.selected = chosen.includes(option);
    announce(this);
  }

  // follow goes where a link leads by way of a copy, so that none of the page's handlers runs.
  function follow(href) {
    Object.assign(document.createElement("a"), { href, target: this.target, rel: this.rel, referrerPolicy: this.referrerPolicy }).click();
  }

  // stillness waits until the page has not changed for a while, or for a second in all.
  async function stillness(milliseconds) {
    let changed = true;
    const observer = new MutationObserver(() => (changed = true));
    observer.observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
    for (let waited = 0; changed && waited < 1000; waited += milliseconds) {
      changed = false;
      await delay(milliseconds);
    }
    observer.disconnect();
  }

  function summary() {
    let storage = "";
    try {
      storage = JSON.stringify(Object.entries(sessionStorage));
    } catch {
      // An error page has none.
    }
    return { title: line(document.title).slice(0, 200), elements: document.getElementsByTagName("*").length, storage: storage.length < 500000 ? storage : "" };
  }

  return { describe, reveal, point, through, focus, type, select, follow, stillness, summary }[name].apply(this, args);
}
