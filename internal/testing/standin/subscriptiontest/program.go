// Package subscriptiontest has stand-ins for the subscriptions: the claude program,
// and the services and login pages of Codex, ChatGPT and Copilot. All answer from
// a [modeltest.Server]'s script, and fail the test on what ohmo must never send.
package subscriptiontest

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

const (
	addressFile = "address"
	exitTrailer = "Exit"
	saidTrailer = "Stderr"
)

// A test binary that is started through a link named claude is that program. It
// only relays: the test's own process decides what it prints.
func init() {
	if filepath.Base(os.Args[0]) != "claude" {
		return
	}
	code, err := relay()
	if err != nil {
		fmt.Fprintln(os.Stderr, "the claude stand-in:", err)
		code = 2
	}
	os.Exit(code)
}

// Run is one start of the claude program.
type Run struct {
	PID           int
	Args, Environ []string
	Input         string
}

func relay() (int, error) {
	address, err := os.ReadFile(filepath.Join(filepath.Dir(os.Args[0]), addressFile))
	if err != nil {
		return 0, err
	}
	input, err := io.ReadAll(os.Stdin)
	if err != nil {
		return 0, err
	}
	res, err := loopback.Client().Post(string(address), "application/json", bytes.NewReader(loopback.JSON(Run{os.Getpid(), os.Args[1:], os.Environ(), string(input)})))
	if err != nil {
		return 0, err
	}
	defer res.Body.Close()
	if _, err := io.Copy(os.Stdout, res.Body); err != nil {
		return 0, err
	}
	fmt.Fprint(os.Stderr, res.Trailer.Get(saidTrailer))
	return strconv.Atoi(res.Trailer.Get(exitTrailer))
}
