// Package netns makes private networks for commands, and listens and connects in them from outside.
// Descriptors keep a network alive, with no process in it.
package netns

import (
	"os"
	"sync"
)

// Namespace is a network with only a loopback interface. It is safe for concurrent use.
type Namespace struct {
	nsenter string
	// files are the network namespace and, unless we are root, the user namespace that owns it.
	files []*os.File

	mu sync.Mutex
	// spare holds unused sockets, by IP version. It is nil once the namespace is closed.
	spare map[int][]*os.File
}

// Enter returns the start of a command line that runs in the network, and the files that
// it needs open from descriptor 4 on.
func (n *Namespace) Enter() (command []string, files []*os.File) {
	command = []string{n.nsenter, "--net=/proc/self/fd/4"}
	if len(n.files) > 1 {
		command = append(command, "--user=/proc/self/fd/5", "--preserve-credentials")
	}
	return append(command, "--"), n.files
}

// Close lets the network go, once its processes, listeners and connections have.
func (n *Namespace) Close() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, files := range [][]*os.File{n.files, n.spare[4], n.spare[6]} {
		for _, file := range files {
			file.Close()
		}
	}
	n.spare = nil
}
