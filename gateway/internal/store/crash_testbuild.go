//go:build crashtest

package store

import (
	"os"
	"strconv"
	"sync/atomic"
)

var (
	crashAt, _  = strconv.ParseInt(os.Getenv("OHMO_CRASH_AT"), 10, 64)
	crashPoints atomic.Int64
)

// crashPoint is passed just before and just after each commit. It kills the
// process on the pass that OHMO_CRASH_AT names.
func crashPoint() {
	if crashPoints.Add(1) != crashAt {
		return
	}
	if self, err := os.FindProcess(os.Getpid()); err == nil && self.Kill() == nil {
		select {}
	}
}
