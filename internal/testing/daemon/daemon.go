// Package daemon runs a real server for a package's tests.
package daemon

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

// Daemon is a server that is started at its first use, and shared from then on. The package's
// TestMain must call [StopAll].
type Daemon struct {
	// Program is its name. Prepare writes what it needs into dir, and returns its arguments.
	Program string
	Prepare func(dir string, ports []int) (args []string, err error)
	// Ports is how many it needs. It is ready when the first takes connections.
	Ports int
	// KeepsRoot is for a program in a folder that only the caller can read.
	KeepsRoot bool

	once  sync.Once
	err   error
	dir   string
	ports []int
}

var (
	mu    sync.Mutex
	stops []func()
)

// StopAll ends the servers that have been started, and removes their folders.
func StopAll() {
	mu.Lock()
	defer mu.Unlock()
	for i := len(stops) - 1; i >= 0; i-- {
		stops[i]()
	}
	stops = nil
}

func atStop(stop func()) {
	mu.Lock()
	defer mu.Unlock()
	stops = append(stops, stop)
}

// Use returns the server's folder and ports. Without the program the test is skipped, or fails if CI is "true".
func (d *Daemon) Use(t testing.TB) (dir string, ports []int) {
	t.Helper()
	d.once.Do(func() {
		// Another test may take a port between choosing and using it.
		for range 3 {
			if d.err = d.start(); d.err == nil {
				return
			}
		}
	})
	if _, missing := errors.AsType[*exec.Error](d.err); missing && os.Getenv("CI") != "true" {
		t.Skipf("%s is not installed", d.Program)
	}
	if d.err != nil {
		t.Fatal(d.err)
	}
	return d.dir, d.ports
}

func (d *Daemon) start() error {
	program, err := exec.LookPath(d.Program)
	if err != nil {
		if program, err = exec.LookPath("/usr/sbin/" + d.Program); err != nil {
			return err
		}
	}
	dir, err := os.MkdirTemp("", d.Program+"-")
	if err != nil {
		return err
	}
	atStop(func() { _ = os.RemoveAll(dir) }) // A leftover in the temporary folder fails nothing.
	if d.ports, err = freePorts(d.Ports); err != nil {
		return err
	}
	args, err := d.Prepare(dir, d.ports)
	if d.dir = dir; err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(dir, "output"))
	if err != nil {
		return err
	}
	defer log.Close()
	server := exec.Command(program, args...)
	server.Dir, server.Env, server.Stdout, server.Stderr = dir, []string{"HOME=" + dir, "PATH=/usr/bin:/bin", "TZ=UTC"}, log, log
	if err := errors.Join(dropRoot(server, dir, d.KeepsRoot), server.Start()); err != nil {
		return err
	}
	exited := make(chan struct{})
	go func() {
		_ = server.Wait() // Its output says why.
		close(exited)
	}()
	atStop(func() {
		if server.Process.Signal(os.Interrupt) != nil {
			_ = server.Process.Kill() // Windows has no interrupt.
		}
		<-exited
	})
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		var conn net.Conn
		if conn, err = net.Dial("tcp", fmt.Sprint("127.0.0.1:", d.ports[0])); err == nil {
			return conn.Close()
		}
		select {
		case <-exited:
			said, _ := os.ReadFile(log.Name())
			return fmt.Errorf("%s exited: %s", d.Program, said)
		case <-time.After(20 * time.Millisecond):
		}
	}
	return err
}

func freePorts(n int) (ports []int, _ error) {
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports, nil
}
