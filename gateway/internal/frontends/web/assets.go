package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"
)

//go:embed assets
var assets embed.FS

func servePage(w http.ResponseWriter, r *http.Request) { serveFile(w, r, "assets/index.html") }

func serveAsset(w http.ResponseWriter, r *http.Request) {
	serveFile(w, r, strings.TrimPrefix(r.URL.Path, "/"))
}

// serveFile has browsers ask again each time, so that an upgrade shows at the next load.
func serveFile(w http.ResponseWriter, r *http.Request, name string) {
	content, err := assets.ReadFile(name)
	if err != nil {
		Fail(w, http.StatusNotFound, "there is no such file")
		return
	}
	// The system's table of types is not asked: on Windows it may call scripts plain text.
	const utf8 = "; charset=utf-8"
	types := map[string]string{
		".html": "text/html" + utf8, ".js": "text/javascript" + utf8, ".css": "text/css" + utf8, ".svg": "image/svg+xml" + utf8,
		".json": "application/json" + utf8, ".webmanifest": "application/manifest+json", ".png": "image/png",
	}
	w.Header().Set("Content-Type", types[path.Ext(name)])
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}
