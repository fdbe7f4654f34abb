package bench

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

const (
	maxPeakMB  = 400
	photoBytes = 19_900_000
	fileBytes  = 50 << 20
	files      = 20
	people     = 5
)

// BenchmarkPeak puts one heavy load on a new gateway, and fails if its resident memory ever passed maxPeakMB.
func BenchmarkPeak(b *testing.B) {
	binary := buildOhmo(b)
	for _, load := range []struct {
		name string
		run  func(*testing.B, process)
	}{{"Album", album}, {"VastPictures", vastPictures}, {"Table", table}, {"Uploads", uploads}, {"FilesOut", filesOut}} {
		b.Run(load.name, func(b *testing.B) {
			p := startProcess(b, binary)
			p.chat.Patience = 10 * time.Minute
			p.chat.Say(1, "hello")
			p.chat.WaitFor(1, "OK.")
			load.run(b, p)
			_, cpuMillis := usage(b, p.pid)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(cpuMillis/1000, "cpu-s")
			p.checkPeak(b, maxPeakMB)
		})
	}
}

// checkPeak reports the highest resident memory so far, and fails if that is over a limit.
func (p process) checkPeak(b *testing.B, limitMB float64) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.pid))
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes float64
	if _, scanErr := fmt.Sscan(peak, &kilobytes); scanErr != nil {
		b.Fatal(err, scanErr)
	}
	if b.ReportMetric(kilobytes/1024, "peak-MB"); kilobytes/1024 > limitMB {
		b.Errorf("the peak was %.0f MB", kilobytes/1024)
	}
}

// photo returns a grainy JPEG of 48 megapixels, padded to photoBytes.
func photo(b *testing.B) []byte {
	m, random := image.NewYCbCr(image.Rect(0, 0, 8000, 6000), image.YCbCrSubsampleRatio420), rand.New(rand.NewPCG(1, 2))
	for i := range m.Y {
		m.Y[i] = uint8(i%8000/40 + random.IntN(40))
	}
	var out bytes.Buffer
	if err := jpeg.Encode(&out, m, &jpeg.Options{Quality: 88}); err != nil || out.Len() > photoBytes {
		b.Fatalf("the photo has %d bytes: %v", out.Len(), err)
	}
	return append(out.Bytes(), make([]byte, photoBytes-out.Len())...)
}

func album(b *testing.B, p process) {
	data := photo(b)
	p.model.Queue(modeltest.Say("The third."))
	for range 10 {
		p.chat.Say(1, "Which is best?", telegramtest.Attaching(chattest.File{Name: "photo.jpg", Data: data}, "holiday"))
	}
	p.chat.WaitFor(1, "The third.")
	seen := 0
	for _, m := range p.model.Wait(2).Messages {
		seen += len(m.Images)
	}
	if seen != 10 {
		b.Errorf("the model saw %d photos", seen)
	}
}

// vastPictures has five people send a small file that takes nearly all the memory that decoding may.
func vastPictures(b *testing.B, p process) {
	var out bytes.Buffer
	if err := png.Encode(&out, image.NewNRGBA(image.Rect(0, 0, 7000, 7000))); err != nil {
		b.Fatal(err)
	}
	p.model.Script(func(r modeltest.Request) modeltest.Reply {
		return modeltest.Say(fmt.Sprint("Pictures: ", len(r.Last().Images)))
	})
	for user := range int64(people) {
		p.chat.Say(2+user, "Look.", telegramtest.Attaching(chattest.File{Name: "vast.png", Data: out.Bytes()}, ""))
	}
	for user := range int64(people) {
		p.chat.WaitFor(2+user, "Pictures: 1")
	}
}

// table has the reply delivered to Telegram, and to the console as a tree.
func table(b *testing.B, p process) {
	reply := modeltest.Say(strings.Repeat("|a", 99) + "|\n" + strings.Repeat("|-", 99) + "|\n" + strings.Repeat("b\n", 44_999) + "The last line.")
	p.model.Queue(reply, reply)
	p.chat.Say(1, "A table, please.")
	p.chat.WaitFor(1, "The last line.")
	p.api(b, http.MethodPost, "chat/messages", strings.NewReader(`{"text": "Again."}`))
	if chat := p.idleChat(b); !strings.Contains(chat, `"tree":`) || !strings.Contains(chat, "The last line.") {
		b.Errorf("the console got %.200s", chat)
	}
}

func uploads(b *testing.B, p process) {
	encoded := base64.StdEncoding.EncodeToString(make([]byte, fileBytes))
	spread(files, files, func(int) {
		p.api(b, http.MethodPost, "chat/messages", io.MultiReader(
			strings.NewReader(`{"files": [{"name": "big.bin", "data": "`), strings.NewReader(encoded), strings.NewReader(`"}]}`)))
	})
	p.idleChat(b)
	saved, _ := filepath.Glob(filepath.Join(p.home, ".ohmo/attachments/web/*/big.bin"))
	if len(saved) != files || slices.ContainsFunc(saved, func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || info.Size() != fileBytes
	}) {
		b.Errorf("not all were saved whole: %q", saved)
	}
}

// filesOut has the agent send a file to five chats at once. The stand-in keeps every copy in memory, hence no more.
func filesOut(b *testing.B, p process) {
	for user := range int64(people) {
		p.chat.Say(2+user, "hello")
		p.chat.WaitFor(2+user, "OK.")
	}
	folders, _ := filepath.Glob(filepath.Join(p.home, ".ohmo/people/*/work"))
	for _, dir := range folders {
		if err := os.WriteFile(filepath.Join(dir, "big.bin"), make([]byte, fileBytes), 0o600); err != nil {
			b.Fatal(err)
		}
	}
	p.model.Script(func(r modeltest.Request) modeltest.Reply {
		if r.Last().Role == "tool" {
			return modeltest.Say("Sent.")
		}
		return modeltest.Use("send_file", `{"path": "big.bin"}`)
	})
	for user := range int64(people) {
		p.chat.Say(2+user, "Send it.")
	}
	for user := range int64(people) {
		p.chat.WaitMessage(2+user, "the file", func(m telegramtest.Message) bool { return m.File != nil && len(m.File.Data) == fileBytes })
	}
}

// idleChat returns the console's latest page once nothing more is to come.
func (p process) idleChat(b *testing.B) string {
	for seen := (struct {
		Revision int64
		Busy     bool
	}{Busy: true}); seen.Busy; {
		if err := json.Unmarshal(p.api(b, http.MethodGet, fmt.Sprintf("chat?tree=true&busy=true&after=%d", seen.Revision), nil), &seen); err != nil {
			b.Fatal(err)
		}
	}
	return string(p.api(b, http.MethodGet, "chat?tree=true", nil))
}

func (p process) api(b *testing.B, method, path string, body io.Reader) []byte {
	var run struct{ Address, Token string }
	written, _ := os.ReadFile(filepath.Join(p.home, ".ohmo/run.json"))
	_ = json.Unmarshal(written, &run) // Without it, the request fails.
	req, _ := http.NewRequestWithContext(b.Context(), method, "http://"+run.Address+"/api/v1/"+path, body)
	req.Header.Set("Authorization", "Bearer "+run.Token)
	res, err := loopback.Client().Do(req)
	if err != nil {
		b.Error(err)
		return nil
	}
	defer res.Body.Close()
	answer, err := io.ReadAll(res.Body)
	if err != nil || res.StatusCode != http.StatusOK {
		b.Errorf("%s %s: %s %v", method, path, answer, err)
	}
	return answer
}
