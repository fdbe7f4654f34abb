// Package pgtest gives tests databases on a throwaway PostgreSQL cluster.
package pgtest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

const password = "pgtest-Password-1"

var errNotInstalled = errors.New("PostgreSQL's initdb is not installed")

var (
	shared    *Cluster
	startOnce = sync.OnceValue(func() (err error) {
		shared, err = start()
		return err
	})
)

// Main runs a package's tests, and then stops the cluster if they used it.
func Main(m *testing.M) int {
	code := m.Run()
	if shared != nil {
		shared.remove()
	}
	return code
}

// Both runs test twice in parallel: with an empty URL, which means SQLite, and
// with a new PostgreSQL database.
func Both(t *testing.T, test func(t *testing.T, url string)) {
	t.Helper()
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		test(t, "")
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		test(t, URL(t))
	})
}

// URL returns an empty database. Without PostgreSQL the test is skipped, or
// fails if CI is "true". The package's TestMain must call [Main].
func URL(t testing.TB) string {
	t.Helper()
	require(t, startOnce())
	return shared.NewDatabase(t)
}

// New starts a cluster for one test, which may stop and restart it.
func New(t testing.TB) *Cluster {
	t.Helper()
	c, err := start()
	require(t, err)
	t.Cleanup(c.remove)
	return c
}

func require(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, errNotInstalled) && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// Cluster is a PostgreSQL server on a loopback port.
type Cluster struct {
	bin, dir  string
	port      int
	server    *exec.Cmd
	exited    chan struct{}
	databases atomic.Int64
}

func findPrograms() (string, error) {
	if initdb, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(initdb), nil
	}
	for _, pattern := range []string{"/usr/lib/postgresql/*/bin/initdb", "/usr/pgsql-*/bin/initdb", "/opt/homebrew/opt/postgresql*/bin/initdb"} {
		if found, _ := filepath.Glob(pattern); len(found) > 0 {
			return filepath.Dir(found[len(found)-1]), nil
		}
	}
	return "", errNotInstalled
}

func start() (_ *Cluster, err error) {
	c := &Cluster{}
	if c.bin, err = findPrograms(); err != nil {
		return nil, err
	}
	if c.dir, err = os.MkdirTemp("", "pgtest-"); err != nil {
		return nil, err
	}
	if err := errors.Join(handOver(c.dir), c.create()); err != nil {
		c.remove()
		return nil, err
	}
	// Another test may take the port between choosing and using it.
	for range 3 {
		if c.port, err = freePort(); err == nil {
			if err = c.Start(); err == nil {
				return c, nil
			}
		}
	}
	c.remove()
	return nil, err
}

func (c *Cluster) create() error {
	passwordFile := filepath.Join(c.dir, "password")
	if err := os.WriteFile(passwordFile, []byte(password), 0o644); err != nil {
		return err
	}
	out, err := c.command("initdb", "-D", "data", "-U", "test", "-A", "password", "--pwfile", passwordFile, "-E", "UTF8", "--no-locale", "--no-sync").CombinedOutput()
	if err != nil {
		return fmt.Errorf("initdb: %w: %s", err, out)
	}
	return nil
}

func freePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

func (c *Cluster) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(c.bin, program), args...)
	cmd.Dir, cmd.Env = c.dir, []string{"HOME=" + c.dir, "LC_ALL=C"}
	dropRoot(cmd)
	return cmd
}

// Start starts a stopped cluster, and returns once it takes connections.
func (c *Cluster) Start() error {
	log, err := os.Create(filepath.Join(c.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	server := c.command("postgres", "-D", "data", "-p", strconv.Itoa(c.port), "-h", "127.0.0.1", "-k", "",
		"-c", "fsync=off", "-c", "max_connections=500")
	server.Stdout, server.Stderr = log, log
	if err := server.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	c.server, c.exited = server, exited
	go func() {
		_ = server.Wait() // its log says why
		close(exited)
	}()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		if err = c.exec("SELECT 1"); err == nil {
			return nil
		}
		select {
		case <-exited:
			said, _ := os.ReadFile(log.Name())
			return fmt.Errorf("postgres exited: %s", said)
		case <-time.After(20 * time.Millisecond):
		}
	}
	return err
}

// Stop shuts the cluster down, dropping its connections.
func (c *Cluster) Stop() {
	if c.server != nil {
		if c.server.Process.Signal(os.Interrupt) != nil {
			_ = c.server.Process.Kill() // Windows has no interrupt
		}
		<-c.exited
	}
}

func (c *Cluster) remove() {
	c.Stop()
	_ = os.RemoveAll(c.dir) // a leftover in the temporary folder fails nothing
}

// NewDatabase returns the URL of an empty database.
func (c *Cluster) NewDatabase(t testing.TB) string {
	t.Helper()
	name := fmt.Sprint("test", c.databases.Add(1))
	if err := c.exec("CREATE DATABASE " + name); err != nil {
		t.Fatal(err)
	}
	return c.url(name)
}

func (c *Cluster) url(database string) string {
	return fmt.Sprintf("postgres://test:%s@127.0.0.1:%d/%s?sslmode=disable", password, c.port, database)
}

func (c *Cluster) exec(statement string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	conn, err := pgx.Connect(ctx, c.url("postgres"))
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, statement)
	return errors.Join(err, conn.Close(ctx))
}
