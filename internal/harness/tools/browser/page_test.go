package browser

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAPageIsOutlinedAndLaterStepsShowWhatChanged(t *testing.T) {
	f := newFixture(t)
	article := f.open("/article.html")
	f.contains(article, "# Why the tide comes twice a day", "Most coasts see two high tides in a little under 25 hours. The [e", `link "Moon"] pulls`, "mailto:desk@example.com")
	f.lacks(article, "draft paragraph")
	if !f.prepared(f.on("click", `link "Moon"`)).ReadOnly {
		t.Error("following a link counts as acting")
	}
	f.contains(f.do(f.on("click", `link "Moon"`)), "/moon", "HTTP 404")
	f.contains(f.do(arguments{Action: "back"}), "# Why the tide")

	f.open("/shop.html")
	added := f.do(f.on("click", `button "Add to cart"`))
	f.contains(added, "New or changed:\n1 in the cart, the last no. 1.", "Gone:\nThe cart is empty.")
	f.lacks(added, "kettle no.")
	f.fails(f.on("click", `link "Moon"`), "read it again")

	f.contains(f.open("/table.html"), "| 6:00 | North Isle | 1 | Delayed | [e")
	found := f.do(arguments{Action: "read", Text: new("delayed")})
	f.lacks(found, "On time")
	f.contains(found, "7:45")
	f.lacks(f.do(f.on("click", `button "Time"`)), "Nothing changed")

	f.contains(f.show(strings.Repeat("<p>A line of a long page.</p>", 1_000)+"The end."), "Part 1 of 2")
	f.contains(f.do(arguments{Action: "read", Part: 2}), "The end.")
	f.serve("/huge", strings.Repeat("<i></i>", maxElements))
	f.fails(arguments{Action: "open", URL: f.url + "/huge"}, "too many to outline")
}

func TestFramesAndShadowRootsAreReadAndWorked(t *testing.T) {
	f := newFixture(t)
	f.contains(f.open("/app.html"), `checkbox "Pack"`, `frame "Notes":`, "Water the plants", "12 °C")
	f.do(f.on("type", `textbox "New task"`, "Buy <b>milk</b> 牛奶"))
	f.contains(f.do(f.on("click", `button "Add"`)), "- Buy <b>milk</b> 牛奶")
	f.contains(f.do(f.on("click", `clickable "More filters"`)), "Filters are shown")
	f.contains(f.do(f.on("type", `textbox "Note"`, "Feed the cat")), `= "Feed the cat"`)
	f.do(f.on("type", `textbox "Place"`, "Cork"))
	if site := f.prepared(f.on("click", `button "Fahrenheit"`)).ActsOn; !strings.Contains(site, "localhost") {
		t.Errorf("a step in another site's frame acts on %s", site)
	}
	f.contains(f.do(f.on("click", `button "Fahrenheit"`)), "54 °F in Cork")

	f.show(`<div id=host></div><script>const b = host.attachShadow({mode: "closed"}).appendChild(document.createElement("button"));
		b.textContent = "Closed"; b.onclick = () => b.textContent = "Clicked"</script>
		<div style="position: relative"><button>Under</button><div style="position: absolute; inset: 0">Cookies?</div></div>`)
	f.contains(f.do(f.on("click", `button "Closed"`)), "Clicked")
	f.fails(f.on("click", `button "Under"`), "something covers it: “Cookies?”")
}

func TestAFormIsFilledInAndConfirmedWithItsValues(t *testing.T) {
	f := newFixture(t)
	f.must(os.WriteFile(filepath.Join(f.dir, "map.txt"), []byte("turn left"), 0o600))
	f.open("/form.html")
	f.do(f.on("type", `textbox "Full name"`, "Ann"))
	f.fails(f.on("select", `combobox "Country"`, "Peru"), "Austria | Belgium")
	f.do(f.on("select", `combobox "Country"`, "denmark"))
	f.fails(f.on("type", `date "Day"`, "4 March"), "like 2031-03-01")
	f.contains(f.do(f.on("click", `checkbox "It is a gift"`)), "checked")
	f.do(arguments{Action: "upload", Ref: f.ref("file"), Path: "map.txt"})
	f.must(os.WriteFile(filepath.Join(f.dir, "map.txt"), []byte("swapped"), 0o600))

	save := f.prepared(f.on("press", `textbox "Town"`, "Enter"))
	f.contains(save.Heading+save.Proposal, "Send this on", "Full name: Ann", "Country: Denmark", "It is a gift: ✓", "Map: map.txt (9 bytes)")
	if picture := save.Picture(t.Context()); http.DetectContentType(picture) != "image/jpeg" {
		t.Errorf("the picture is %.20q", picture)
	}
	f.do(f.on("type", `textbox "Full name"`, "Bob"))
	if _, err := save.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "has just changed") {
		t.Errorf("a step ran after its form had changed: %v", err)
	}
	f.wantWrites(0)
	f.contains(f.do(f.on("press", `textbox "Town"`, "Enter")), "Received.")
	f.contains(f.wantWrites(1), "Bob", "Denmark", "turn left")
}

func TestTabsDialogsAndDownloads(t *testing.T) {
	f := newFixture(t)
	f.serve("/help", "<h1>Help</h1><button onclick='window.close()'>Close</button>")
	for path, size := range map[string]int{"/file": 5, "/large": maxFileBytes + 1} {
		f.routes.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Disposition", `attachment; filename="../bill.csv"`)
			w.Header().Set("Content-Length", fmt.Sprint(size))
			fmt.Fprint(w, strings.Repeat("a", size))
		})
	}
	f.show(`<button onclick="window.open('/help')">Help</button> <a href=/help target=_blank>Manual</a> <a href=/file target=_blank>Bill</a> <a href=/large>Film</a>
		<button onclick="alert('Hello')">Greet</button> <button onclick="out.textContent = 'Name: ' + prompt('Name?')">Name</button>
		<button onclick="out.textContent = confirm('Delete all notes?')">Tidy</button> <button onclick="out.textContent = 'Gone: ' + confirm('Sure?')">Delete</button>
		<button onclick="Object.assign(document.createElement('input'), {type: 'file', onchange() { out.textContent = this.files[0].name }}).click()">Attach</button><p id=out></p>`)
	f.contains(f.do(f.on("click", `link "Manual"`)), "# Help", "/help (this one)")
	f.contains(f.do(arguments{Action: "switch_tab", Tab: 1}), "Greet")
	f.lacks(f.do(arguments{Action: "close_tab", Tab: 2}), "Tabs:")
	_, path, _ := strings.Cut(f.do(f.on("click", `link "Bill"`)), "Downloaded: ")
	path, _, _ = strings.Cut(path, "\n")
	if content, _ := os.ReadFile(path); string(content) != "aaaaa" || filepath.Dir(filepath.Dir(path)) != f.dir {
		t.Errorf("the download is %q, with %q", path, content)
	}
	f.contains(f.do(f.on("click", `link "Film"`)), "over 50 MB")
	f.contains(f.do(f.on("click", `button "Help"`)), "# Help")
	f.contains(f.do(f.on("click", `button "Close"`)), "The tab closed", "Greet")

	f.contains(f.do(f.on("click", `button "Greet"`)), `The page said: "Hello"`)
	f.contains(f.do(f.on("click", `button "Name"`)), `A prompt dialog is open: "Name?"`)
	f.fails(f.on("click", `button "Greet"`), "accept or dismiss")
	f.contains(f.do(arguments{Action: "accept", Text: new("Ann")}), "Name: Ann")
	f.do(f.on("click", `button "Tidy"`))
	f.contains(f.prepared(arguments{Action: "accept"}).Heading, "Delete or cancel")
	f.contains(f.do(arguments{Action: "dismiss"}), "false")
	f.do(f.on("click", `button "Delete"`))
	if again := f.prepared(arguments{Action: "accept"}).Proposal; again != "" {
		t.Errorf("a confirmed step's dialog asks again: %s", again)
	}
	f.contains(f.do(arguments{Action: "accept"}), "Gone: true")
	f.must(os.WriteFile(filepath.Join(f.dir, "cv.txt"), []byte("text"), 0o600))
	f.contains(f.do(arguments{Action: "upload", Ref: f.ref(`button "Attach"`), Path: "cv.txt"}), "cv.txt")
	f.Agent.Redact = strings.NewReplacer("text", "[redacted]").Replace
	f.fails(arguments{Action: "upload", Ref: f.ref(`button "Attach"`), Path: "cv.txt"}, "was not uploaded")
}

func TestASecretGoesOnlyToItsSiteAndIsNeverShown(t *testing.T) {
	f := newFixture(t)
	f.show(`<form><input aria-label=Code name=code oninput="echo.textContent = 'You typed ' + this.value"><button>Sign in</button></form><p id=echo></p>
		<textarea aria-label=Comment></textarea><form action="https://other.example/"><input aria-label=Elsewhere type=password></form>
		<iframe id=other></iframe><script>other.src = "//localhost:" + location.port + "/widget.html"</script>`)
	secret := func(control, name string) arguments {
		return arguments{Action: "type", Ref: f.ref(control), Secret: name}
	}
	f.fails(secret(`textbox "Code"`, "BANK"), "only for bank.example")
	f.fails(secret(`password "Elsewhere"`, "PIN"), "would give it to other.example")
	f.fails(secret(`textbox "Comment"`, "PIN"), "field of one line")
	f.do(arguments{Action: "screenshot"})
	f.contains(f.do(secret(`textbox "Code"`, "PIN")), `"Code" filled]`, "You typed [redacted]")
	f.fails(arguments{Action: "screenshot"}, "shows a secret")
	confirmed := f.on("click", `button "Sign in"`)
	confirmed.Confirm = true
	f.seen += f.prepared(confirmed).Proposal
	f.contains(f.do(confirmed), "?code=[redacted]")
	f.lacks(f.seen, pin, "4%269")
	if len(f.pictures) != 1 {
		t.Errorf("%d pictures were shown, want 1", len(f.pictures))
	}
}

func TestBadArgumentsStartNoBrowser(t *testing.T) {
	f := newFixture(t)
	f.alone(Config{Web: usual.Web}).config = func() (Config, error) { return Config{}, fmt.Errorf("it was started") }
	for saying, a := range map[string]arguments{
		"must be one of":       {Action: "evaluate"},
		`open needs "url"`:     {Action: "open"},
		`click takes no "url"`: {Action: "click", Ref: "e1", URL: "a.example"},
		"either":               {Action: "type", Ref: "e1", Text: new("a"), Secret: "B"},
		"press takes":          {Action: "press", Text: new("Control+c")},
		`Enter needs "ref"`:    {Action: "press", Text: new("Enter")},
		"not file":             {Action: "open", URL: "file:///etc/hostname"},
		"not chrome":           {Action: "open", URL: "chrome://version"},
		"no page is open":      {Action: "read"},
	} {
		f.fails(a, saying)
	}
	t.Setenv("PATH", f.dir)
	if _, err := Find("", os.Environ()); err != nil {
		f.contains(err.Error(), "install one with `")
	}
}
