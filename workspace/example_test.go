package workspace_test

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/ohmo-dev/ohmo/workspace"
)

// A workspace is made and configured, ready for gateway.Run.
func Example() {
	dir, _ := os.MkdirTemp("", "ohmo-")
	defer os.RemoveAll(dir)
	w, _ := workspace.Locate(dir)
	_, err := w.Init()
	fmt.Println(err, w.Set(map[string]string{"busy_mode": "queue"}))
	fmt.Println(w.Get("busy_mode"))
	fmt.Println(filepath.Base(w.SecretPaths()[0]))
	// Output:
	// <nil> <nil>
	// queue <nil>
	// gateway.json
}
