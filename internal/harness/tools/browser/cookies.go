package browser

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
)

// Chromium writes cookies only every 30 seconds, and drops those of a session when it ends. So
// a copy is saved after each step, and takes the place of Chromium's own at each start.
const cookiesFile = "cookies.json"

// cookieJar is stored, and is also the form in which the protocol gives and takes cookies.
type cookieJar struct {
	Cookies []struct {
		Name         string          `json:"name"`
		Value        string          `json:"value"`
		Domain       string          `json:"domain"`
		Path         string          `json:"path"`
		Expires      float64         `json:"expires"`
		Secure       bool            `json:"secure"`
		HTTPOnly     bool            `json:"httpOnly"`
		SameSite     string          `json:"sameSite,omitempty"`
		PartitionKey json.RawMessage `json:"partitionKey,omitempty"`
	} `json:"cookies"`
}

func (c *chromium) saveCookies(ctx context.Context) error {
	var jar cookieJar
	if err := c.Call(ctx, "Storage.getCookies", nil, &jar); err != nil {
		return err
	}
	text, err := json.Marshal(jar)
	if err != nil || bytes.Equal(text, c.savedCookies) {
		return err
	}
	if err = atomicfile.Write(filepath.Join(c.dir, cookiesFile), text, 0o600); err == nil {
		c.savedCookies = text
	}
	return err
}

// loadCookies leaves Chromium's own if there is no sound copy.
func (c *chromium) loadCookies(ctx context.Context) error {
	var jar cookieJar
	text, _ := os.ReadFile(filepath.Join(c.dir, cookiesFile))
	if sound := json.Unmarshal(text, &jar) == nil; !sound {
		return nil
	}
	if err := c.Call(ctx, "Storage.clearCookies", nil, nil); err != nil {
		return err
	}
	if c.Call(ctx, "Storage.setCookies", jar, nil) != nil {
		// One cookie that is refused must not cost the others.
		for i := range jar.Cookies {
			_ = c.Call(ctx, "Storage.setCookies", cookieJar{jar.Cookies[i : i+1]}, nil)
		}
	}
	return context.Cause(ctx)
}
