package source

import (
	"os"
	"sync/atomic"
	"time"
)

const (
	// If there are more files than this, they are checked for edits only so often,
	// which keeps a check cheap. Folders are always checked.
	eagerFiles = 24
	lazyPeriod = time.Second
	// A file written within one tick of the file system's clock may be written
	// again with the same time.
	tick = 20 * time.Millisecond
)

// interest says which changes to a path matter.
type interest int

const (
	presence interest = iota
	listing
	content
)

type stamp struct {
	path string
	interest
	info os.FileInfo
}

type watch struct {
	stamps    []stamp
	files     int
	unsettled bool
	// checked is when every stamp was last compared.
	checked atomic.Pointer[time.Time]
}

func (w *watch) look(path string, i interest) os.FileInfo {
	info, _ := os.Stat(path)
	w.stamps = append(w.stamps, stamp{path, i, info})
	if info != nil && i == content {
		w.files++
	}
	if info != nil && i != presence && time.Since(info.ModTime()).Abs() < tick {
		w.unsettled = true
	}
	return info
}

func (s stamp) changed() bool {
	now, _ := os.Stat(s.path)
	if now == nil || s.info == nil {
		return (now == nil) != (s.info == nil)
	}
	return !os.SameFile(now, s.info) || now.Mode() != s.info.Mode() ||
		s.interest != presence && (now.Size() != s.info.Size() || !now.ModTime().Equal(s.info.ModTime()))
}

// Changed reports whether another pass might give another result.
func (w *watch) Changed() bool {
	last := w.checked.Load()
	thorough := w.files <= eagerFiles || last == nil || time.Since(*last) > lazyPeriod
	for _, s := range w.stamps {
		if (thorough || s.info == nil || s.interest == listing) && s.changed() {
			return true
		}
	}
	if thorough {
		w.checked.Store(new(time.Now()))
	}
	return w.unsettled
}
