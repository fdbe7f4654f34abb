// Package manual has only tests. They check the links in the manual, and that
// docs/reference says what the code does. This rewrites those pages:
//
//	go test ./cmd/internal/manual -update
package manual
