// Package matrixtest runs a real Dendrite on loopback, with no federation, and plays its users.
// The tests of a package share the server, and its TestMain must call daemon.StopAll.
package matrixtest

import (
	"crypto/rand"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/daemon"
)

// MaxFile is the size of the largest file that the server takes.
const MaxFile = 1 << 20

var dendrite = daemon.Daemon{Program: "dendrite", Ports: 1, KeepsRoot: true, Prepare: prepare}

func prepare(dir string, ports []int) ([]string, error) {
	// Nothing here need outlast a crash, so SQLite does not wait for the disk.
	database := func(name string) string { return `{connection_string: "file:` + name + `.db?_sync=0&_journal=WAL"}` }
	config := fmt.Sprintf(`version: 2
global:
  server_name: %s
  private_key: key.pem
  disable_federation: true
  trusted_third_party_id_servers: []
  cache: {max_size_estimated: 16mb}
  jetstream: {storage_path: ., in_memory: true}
client_api: {registration_disabled: false, rate_limiting: {enabled: false}}
federation_api: {key_perspectives: [], database: %s}
key_server: {database: %s}
media_api: {base_path: media, max_file_size_bytes: %d, thumbnail_sizes: [], database: %s}
mscs: {database: %s}
relay_api: {database: %s}
room_server: {database: %s}
sync_api: {database: %s}
user_api: {bcrypt_cost: 4, account_database: %s}
logging: [{type: std, level: error}]
`, domain, database("federation"), database("keys"), MaxFile, database("media"), database("mscs"), database("relay"),
		database("rooms"), database("sync"), database("users"))
	key := pem.EncodeToMemory(&pem.Block{Type: "MATRIX PRIVATE KEY", Headers: map[string]string{"Key-ID": "ed25519:test"}, Bytes: []byte((rand.Text() + rand.Text())[:32])})
	args := []string{"-config", "dendrite.yaml", "-http-bind-address", fmt.Sprint("127.0.0.1:", ports[0]), "-really-enable-open-registration"}
	return args, errors.Join(os.WriteFile(filepath.Join(dir, "dendrite.yaml"), []byte(config), 0o600), os.WriteFile(filepath.Join(dir, "key.pem"), key, 0o600))
}

const domain = "matrix.test"

// Server returns the server's address. Without Dendrite the test is skipped, or fails if CI is "true".
func Server(t testing.TB) string {
	_, ports := dendrite.Use(t)
	return fmt.Sprint("http://127.0.0.1:", ports[0])
}
