package browser

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"
)

// everyWay tries each kind of request on an address, and says "Tried" once all have ended.
const everyWay = `<script>
const at = %q, tries = [], ended = (e, ...events) => tries.push(new Promise((done) => events.forEach((name) => e.addEventListener(name, done))));
tries.push(fetch("http://" + at + "/fetch", {mode: "no-cors"}).catch(() => {}));
ended(Object.assign(new Image(), {src: "http://" + at + "/image"}), "load", "error");
ended(document.documentElement.appendChild(Object.assign(document.createElement("iframe"), {src: "http://" + at + "/frame"})), "load");
ended(new WebSocket("ws://" + at + "/socket"), "close");
const script = (text) => URL.createObjectURL(new Blob([text], {type: "text/javascript"}));
ended(new Worker(script("fetch('http://" + at + "/worker', {mode: 'no-cors'}).finally(() => postMessage(1))")), "message");
const shared = new SharedWorker(script("onconnect = (e) => fetch('http://" + at + "/shared', {mode: 'no-cors'}).finally(() => e.ports[0].postMessage(1))"));
ended(shared.port, "message");
shared.port.start();
const peer = new RTCPeerConnection({iceServers: [{urls: "stun:%s"}]});
tries.push(new Promise((done) => peer.onicecandidate = (e) => e.candidate || done()));
peer.createDataChannel("a");
peer.setLocalDescription();
Promise.all(tries).then(() => document.body.append("Tried"));
</script><body><a href="file:///etc/hostname">File</a>`

func TestAllTrafficObeysTheRulesOfWebFetch(t *testing.T) {
	f := newFixture(t)
	// The settings open 127.0.0.1, and not this other address of the loopback.
	closed, err := net.Listen("tcp", "127.0.0.2:0")
	if err != nil {
		t.Skip("the loopback has only one address:", err)
	}
	defer closed.Close()
	udp, err := net.ListenPacket("udp", "127.0.0.2:0")
	f.must(err)
	defer udp.Close()
	var reached atomic.Int32
	go func() {
		if _, err := closed.Accept(); err == nil {
			reached.Add(1)
		}
	}()
	go func() {
		if _, _, err := udp.ReadFrom(make([]byte, 100)); err == nil {
			reached.Add(1)
		}
	}()
	var asked recorder
	for _, path := range []string{"/fetch", "/image", "/frame", "/socket", "/worker", "/shared"} {
		f.routes.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			if asked.add(path); path == "/socket" {
				if socket, err := websocket.Accept(w, r, nil); err == nil {
					_ = socket.CloseNow()
				}
			}
		})
	}
	tried := func(at string) string {
		result := f.show(fmt.Sprintf(everyWay, at, udp.LocalAddr())) + f.do(arguments{Action: "wait", Text: new("Tried")})
		f.lacks(result, "has not appeared")
		return result
	}
	tried(strings.TrimPrefix(f.url, "http://"))
	f.contains(strings.Join(asked.all(), " "), "/fetch", "/image", "/frame", "/socket", "/worker", "/shared")
	f.contains(tried(closed.Addr().String()), "A part of the page was refused: 127.0.0.2 is not a public address")
	f.contains(f.do(f.on("click", `link "File"`)), "URL: "+f.url)

	f.routes.Handle("/away", http.RedirectHandler("http://"+closed.Addr().String(), http.StatusFound))
	for _, address := range []string{f.url + "/away", "https://" + closed.Addr().String()} {
		f.fails(arguments{Action: "open", URL: address}, "web.allow_private")
	}
	f.fails(arguments{Action: "open", URL: "https://www.denied.example"}, "denied_tools")
	if reached.Load() > 0 {
		t.Error("the browser reached a closed address")
	}

	f.must(f.use(t.Context(), func(_ context.Context, w *window) error {
		transport := &http.Transport{Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: w.browser.network.address})}
		defer transport.CloseIdleConnections()
		answer, err := (&http.Client{Transport: transport}).Get(f.url)
		if err == nil && answer.Body.Close() == nil && answer.StatusCode != http.StatusProxyAuthRequired {
			t.Errorf("the browser's proxy answered another program with %s", answer.Status)
		}
		return err
	}))
}
