package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/files/paths"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/browser/cdp"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	// maxFileBytes bounds a download, and a file to upload.
	maxFileBytes = 50 << 20
	// maxDownloads bounds those that no result has reported yet.
	maxDownloads = 10
)

type download struct {
	GUID, FrameID, SuggestedFilename string
	// State is "inProgress", "completed" or "canceled".
	State                     string
	ReceivedBytes, TotalBytes float64
	window                    *window
}

func (d *download) tooLarge() bool { return max(d.ReceivedBytes, d.TotalBytes) > maxFileBytes }

func (c *chromium) downloadDir() string { return filepath.Join(c.dir, "downloads") }

func (c *chromium) allowDownloads(ctx context.Context) error {
	if err := errors.Join(os.RemoveAll(c.downloadDir()), os.MkdirAll(c.downloadDir(), 0o700)); err != nil {
		return err
	}
	return c.Call(ctx, "Browser.setDownloadBehavior", cdp.DownloadBehavior{Behavior: "allowAndName", Path: c.downloadDir(), Events: true}, nil)
}

// beginDownload gives a download to the conversation of its tab or, if a frame began it, to the one that last took a step.
func (c *chromium) beginDownload(d download) {
	if len(c.downloads) == maxDownloads {
		c.Send("Browser.cancelDownload", cdp.Download{GUID: d.GUID})
		return
	}
	d.State, d.window = "inProgress", c.stepping
	if i := slices.IndexFunc(c.tabs, func(t *tab) bool { return t.id == d.FrameID && t.window != nil }); i >= 0 {
		d.window = c.tabs[i].window
	}
	c.downloads = append(c.downloads, &d)
}

func (c *chromium) advanceDownload(now download) {
	i := slices.IndexFunc(c.downloads, func(d *download) bool { return d.GUID == now.GUID })
	if i < 0 {
		if now.State == "completed" {
			_ = os.Remove(filepath.Join(c.downloadDir(), now.GUID)) // The next start clears the folder.
		}
		return
	}
	d := c.downloads[i]
	d.State, d.ReceivedBytes, d.TotalBytes = now.State, max(d.ReceivedBytes, now.ReceivedBytes), max(d.TotalBytes, now.TotalBytes)
	if d.tooLarge() && d.State == "inProgress" {
		c.Send("Browser.cancelDownload", cdp.Download{GUID: d.GUID})
	}
}

// collectDownloads waits a while for a window's downloads, moves those that are whole to a folder, and says what came of each.
func (c *chromium) collectDownloads(ctx context.Context, w *window, to string) (notes []string) {
	underWay := func(d *download) bool { return d.window == w && d.State == "inProgress" }
	ctx, cancel := context.WithTimeout(ctx, maxSettling)
	defer cancel()
	_ = c.await(ctx, func() bool { return !slices.ContainsFunc(c.downloads, underWay) }) // The rest are reported as under way.
	var theirs []download
	c.locked(func() {
		c.downloads = slices.DeleteFunc(c.downloads, func(d *download) bool {
			if d.window == w {
				theirs = append(theirs, *d)
			}
			return d.window == w && !underWay(d)
		})
	})
	for _, d := range theirs {
		notes = append(notes, c.keep(d, to))
	}
	return notes
}

func (c *chromium) keep(d download, to string) string {
	name, from := clip.Tail(filepath.Base("/"+d.SuggestedFilename), 200), filepath.Join(c.downloadDir(), d.GUID)
	if d.State == "inProgress" {
		return fmt.Sprintf("%q is still downloading; wait for it.", name)
	}
	defer os.Remove(from)
	switch {
	case d.tooLarge():
		return fmt.Sprintf("%q was not downloaded: it has over %d MB.", name, maxFileBytes>>20)
	case d.State != "completed":
		return fmt.Sprintf("The download of %q failed.", name)
	}
	path, err := copyInto(to, "download-", paths.Real(from), name)
	if err != nil {
		return fmt.Sprintf("%q could not be saved: %v", name, err)
	}
	return "Downloaded: " + path
}

// copyInto copies a file, whose path has no links, to a new folder under dir. So it replaces nothing, and follows no link.
func copyInto(dir, prefix, path, name string) (string, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "", cmp.Or(err, fmt.Errorf("%s is not a file", path))
	}
	from, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer from.Close()
	if _, err := paths.Pin(from); err != nil {
		return "", err
	}
	if strings.Trim(name, `./\`) == "" {
		name = "file"
	}
	if dir, err = newFolder(dir, prefix); err != nil {
		return "", err
	}
	to, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", err
	}
	_, err = io.Copy(to, io.LimitReader(from, maxFileBytes))
	return to.Name(), errors.Join(err, to.Close())
}

// newFolder makes a folder under dir, or under the system's own for temporary files if dir is empty.
func newFolder(dir, prefix string) (string, error) {
	if err := os.MkdirAll(cmp.Or(dir, os.TempDir()), 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(dir, prefix)
}
