//go:build crashtest

package store

import (
	"bytes"
	"os"
	"runtime/debug"
	"strconv"
	"sync/atomic"
)

var (
	crashAt, _  = strconv.ParseInt(os.Getenv("OHMO_CRASH_AT"), 10, 64)
	crashPoints atomic.Int64
)

// crashPoint is passed just before and just after each commit. It kills the
// process on the pass that OHMO_CRASH_AT names. Heartbeats are not counted, or
// a number would mean another step in each run.
func crashPoint() {
	if crashAt == 0 || isRoutine() || crashPoints.Add(1) != crashAt {
		return
	}
	if self, err := os.FindProcess(os.Getpid()); err == nil && self.Kill() == nil {
		select {}
	}
}

func isRoutine() bool {
	callers, _, _ := bytes.Cut(debug.Stack(), []byte("created by"))
	return bytes.Contains(callers, []byte("(*Replica).Heartbeat(")) || bytes.Contains(callers, []byte("(*Replica).WithLease("))
}
