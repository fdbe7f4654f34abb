package bench

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/daemon"
	"github.com/ohmo-dev/ohmo/internal/testing/mailtest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

const (
	mailboxSize = 50_000
	maxMailMB   = 100
)

// BenchmarkMailbox has a new gateway search a large inbox on Dovecot, and fails if its resident memory ever passed maxMailMB.
func BenchmarkMailbox(b *testing.B) {
	b.Cleanup(daemon.StopAll)
	box, binary := mailtest.New(b), buildOhmo(b)
	box.Fill(mailboxSize, func(i int) string {
		return fmt.Sprintf("From: sender%d@work.example\nSubject: Report %d.\nMessage-ID: <%[2]d@work.example>\n\n%sThe code is k%[2]dk.\n",
			i%100, i, strings.Repeat("Words of a long report.\n", 150))
	})
	p := startProcess(b, binary)
	p.chat.Patience = 10 * time.Minute
	add := exec.Command(binary, box.Arguments()...)
	add.Env, add.Stdin = []string{"HOME=" + p.home}, strings.NewReader(mailtest.Password)
	if out, err := add.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	for i, search := range []struct{ name, fields, want string }{
		{"all", `"limit": 50`, "About 49950 older"},
		{"sender", `"from": "sender7@"`, "About 480 older"},
		{"common-word", `"text": "report", "limit": 50, "offset": 500`, "About 49450 older"},
		{"rare-word", `"text": "k123k"`, "Report 123."},
	} {
		answer, began := fmt.Sprint("Answer ", i, "."), time.Now()
		p.model.Queue(modeltest.Use("mail", `{"action": "search", `+search.fields+`}`), modeltest.Say(answer))
		p.chat.Say(1, "Search.")
		p.chat.WaitFor(1, answer)
		b.ReportMetric(time.Since(began).Seconds(), search.name+"-s")
		if got := p.model.Wait(2*i + 2).LastText("tool"); !strings.Contains(got, search.want) {
			b.Errorf("the search for %s gave %s", search.fields, got)
		}
	}
	b.ReportMetric(0, "ns/op")
	p.checkPeak(b, maxMailMB)
}
