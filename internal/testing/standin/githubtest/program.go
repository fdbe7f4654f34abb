package githubtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

const hostsFile = ".config/gh/hosts.yml"

// A test binary that is started through a link named gh is that program. It only
// relays: the test's own process decides what it prints.
func init() {
	if filepath.Base(os.Args[0]) != "gh" {
		return
	}
	code, err := relay()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(code)
}

func relay() (code int, err error) {
	hosts, _ := os.ReadFile(filepath.Join(os.Getenv("HOME"), hostsFile))
	login := strings.Fields(string(hosts))
	if len(login) != 3 {
		fmt.Fprintln(os.Stderr, "To get started with GitHub CLI, please run:  gh auth login")
		return 4, nil
	}
	args, err := json.Marshal(os.Args[1:])
	if err != nil {
		return 1, err
	}
	res, err := loopback.Client().Post("http://owner:"+login[2]+"@"+strings.TrimSuffix(login[0], ":")+"/gh", "application/json", bytes.NewReader(args))
	if err != nil {
		return 1, err
	}
	defer res.Body.Close()
	out := os.Stdout
	if res.StatusCode != http.StatusOK {
		out, code = os.Stderr, 1
	}
	_, err = io.Copy(out, res.Body)
	return code, err
}
