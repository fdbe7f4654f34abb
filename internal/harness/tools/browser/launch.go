package browser

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/harness/exec/process"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/browser/cdp"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// flags are those that do not depend on the profile.
var flags = slices.Concat(
	[]string{"--headless", "--remote-debugging-pipe", "--no-startup-window", "--no-first-run", "--no-default-browser-check", "--disable-gpu", "--mute-audio", "--hide-scrollbars"},
	// Nothing may pass the proxy: neither loopback, nor a look-up of a name, nor UDP.
	[]string{"--proxy-bypass-list=<-loopback>", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-quic", "--webrtc-ip-handling-policy=disable_non_proxied_udp"},
	// These spare it most requests of its own. The proxy refuses the rest.
	[]string{
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-extensions", "--disable-default-apps",
		"--disable-component-extensions-with-background-pages", "--disable-domain-reliability", "--disable-client-side-phishing-detection",
		"--disable-breakpad", "--disable-field-trial-config", "--no-pings", "--allow-browser-signin=false",
		"--disable-features=" + strings.Join(unwantedFeatures, ","),
	},
	// Tabs go on while another is in front, and what they store reaches the disk within a second.
	[]string{"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows", "--disable-renderer-backgrounding", "--enable-aggressive-domstorage-flushing"},
	// A keyring could ask for its password, where nobody would see it.
	[]string{"--password-store=basic", "--use-mock-keychain", "--deny-permission-prompts", "--disk-cache-size=50000000"},
)

var unwantedFeatures = []string{
	"Translate", "MediaRouter", "OptimizationHints", "AutofillServerCommunication", "NetworkTimeServiceQuerying", "WebRtcHideLocalIpsWithMdns",
	// Going back to a page in this cache would bypass the events by which a tab is followed.
	"BackForwardCache",
	// These draw a window's own controls, which nobody sees, and take two fifths of the CPU of a start.
	"WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "PreloadTopChromeWebUI", "InitialWebUI", "WebUIReloadButton", "SpareRendererForSitePerProcess",
}

// preferences keep the browser from saving what is typed and from loading ahead, and have it download a PDF.
const preferences = `{"credentials_enable_service": false, "autofill": {"profile_enabled": false, "credit_card_enabled": false},
"profile": {"password_manager_leak_detection": false}, "net": {"network_prediction_options": 2}, "safebrowsing": {"enabled": false},
"alternate_error_pages": {"enabled": false}, "search": {"suggest_enabled": false}, "browser": {"enable_spellchecking": false},
"plugins": {"always_open_pdf_externally": true}, "webrtc": {"ip_handling_policy": "disable_non_proxied_udp"}}`

// Unsandboxed reports whether the browser must run without its own sandbox, which refuses root.
func Unsandboxed() bool { return os.Geteuid() == 0 }

// launch starts a browser on a profile whose lock is held.
func launch(ctx context.Context, dir string, config Config) (_ *chromium, err error) {
	program, err := Find(config.Web.Browser, os.Environ())
	if err != nil {
		return nil, err
	}
	data := filepath.Join(dir, "chromium")
	if err := prepareProfile(data); err != nil {
		return nil, err
	}
	c := &chromium{dir: dir, config: config, sessions: map[string]*tab{}}
	if c.network, err = openNetwork(config); err != nil {
		return nil, err
	}
	args := append(slices.Clip(flags), "--user-data-dir="+data, "--proxy-server="+c.network.address)
	if Unsandboxed() {
		args = append(args, "--no-sandbox")
	}
	environ := slices.DeleteFunc(settings.Listed(os.Environ()), func(pair string) bool { return strings.HasPrefix(pair, "DBUS_") })
	environ = append(environ, "XDG_CONFIG_HOME="+data, "XDG_CACHE_HOME="+data, "XDG_DATA_HOME="+data)
	stderr, err := c.start(program, args, environ)
	if err != nil {
		c.network.close()
		return nil, fmt.Errorf("%s does not start: %w", program, err)
	}
	if err := c.setUp(ctx); err != nil {
		c.kill()
		return nil, fmt.Errorf("%s does not start (%w): %s", program, err, clip.Tail(stderr.String(), 400))
	}
	return c, nil
}

// prepareProfile clears what a killed browser left, which on another machine would pass for a running one.
func prepareProfile(data string) error {
	if socket, err := os.Readlink(filepath.Join(data, "SingletonSocket")); err == nil {
		for _, left := range []string{socket, filepath.Join(filepath.Dir(socket), "SingletonCookie"), filepath.Dir(socket)} {
			_ = os.Remove(left) // It only takes up room.
		}
	}
	for _, name := range []string{"SingletonLock", "SingletonSocket", "SingletonCookie"} {
		_ = os.Remove(filepath.Join(data, name)) // There is none after a clean exit.
	}
	if err := os.MkdirAll(filepath.Join(data, "Default"), 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(data, "Default", "Preferences"), []byte(preferences), 0o600)
}

// start runs the program, which is killed if this process dies.
func (c *chromium) start(program string, args, environ []string) (*process.Tail, error) {
	theyRead, weWrite, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theyRead.Close()
	weRead, theyWrite, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, weWrite.Close())
	}
	defer theyWrite.Close()
	cmd, stderr := process.Command(context.Background(), program, args, c.dir, environ)
	passPipes(cmd, theyRead, theyWrite)
	end, err := process.Start(cmd)
	if err != nil {
		return nil, errors.Join(err, weWrite.Close(), weRead.Close())
	}
	c.Session = cdp.Session{Conn: cdp.New(weWrite)}
	c.kill = func() {
		end()
		_ = cmd.Wait() // It has been killed.
		weWrite.Close()
		weRead.Close()
		<-c.Conn.Closed()
		c.network.close()
	}
	go c.Conn.Read(weRead, c.handle)
	return stderr, nil
}

func (c *chromium) setUp(ctx context.Context) error {
	if err := c.Call(ctx, "Target.setAutoAttach", attachToAll, nil); err != nil {
		return err
	}
	if err := c.allowDownloads(ctx); err != nil {
		return err
	}
	return c.loadCookies(ctx)
}

// close lets the browser write its profile, and then ends it.
func (c *chromium) close() {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	_ = c.saveCookies(ctx) // Those of the last step are saved already.
	c.Send("Browser.close", nil)
	select {
	case <-c.Conn.Closed():
	case <-ctx.Done():
	}
	c.kill()
}
