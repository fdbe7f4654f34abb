//go:build unix

package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

func TestEveryMetricThatIsChartedOrDocumentedExists(t *testing.T) {
	w := onSQLite(t)
	w.model.Queue(modeltest.Fail(500, "server_error", "Down."), bash("touch a"), modeltest.Say("Touched."))
	w.start()
	w.tg.Say(owner, "touch it")
	w.tg.Click(owner, w.prompt(owner, "touch a"), "Allow once")
	w.tg.WaitFor(owner, "Touched.")
	w.flush()
	_, metrics := w.get("/metrics")
	w.lacks("the labels", strings.Join(regexp.MustCompile(`\{.*\}`).FindAllString(metrics, -1), "\n"), fmt.Sprint(owner), "User")

	names := regexp.MustCompile(`\b(ohmo|process|go)_[a-z_]+`)
	for _, file := range []string{"deploy/monitoring/dashboard.json", "deploy/monitoring/alerts.yml", "docs/operating.md"} {
		text, err := os.ReadFile("../../" + file)
		w.must(err)
		named := names.FindAllString(string(text), -1)
		if len(named) == 0 {
			t.Errorf("%s names no metric", file)
		}
		for _, name := range named {
			if !regexp.MustCompile(`(?m)^` + name + `(_count)?[{ ]`).MatchString(metrics) {
				t.Errorf("%s names %s, which the gateway does not report", file, name)
			}
		}
		if strings.HasSuffix(file, ".md") {
			for _, reported := range regexp.MustCompile(`# TYPE (ohmo_\w+)`).FindAllStringSubmatch(metrics, -1) {
				w.contains(file, string(text), reported[1])
			}
		}
	}
}

func TestTheMetricsNeedATokenThatOpensNothingElse(t *testing.T) {
	const token = "Scrape-7f3a9c1e5b"
	w := onSQLite(t)
	w.secrets = append(w.secrets, token)
	answers := func(route, token string, want int) {
		t.Helper()
		if status, body := w.getWith(route, token); status != want || strings.Contains(body, "ohmo_database_up") != (want == 200) {
			t.Errorf("%s with %q gave %d, want %d: %.200s", route, token, status, want, body)
		}
	}
	g := w.start()
	w.waitRoute("/readyz", 200, "")
	answers("/metrics", "", 401)
	answers("/metrics", token, 401)
	g.stop()

	w.start("OHMO_HTTP_METRICS_TOKEN=" + token)
	w.waitRoute("/readyz", 200, "")
	answers("/metrics", "", 401)
	answers("/metrics", token+"x", 401)
	answers("/metrics", token, 200)
	answers("/api/v1/status", token, 401)
}
