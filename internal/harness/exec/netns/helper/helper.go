// Package helper lets any program that links it serve as the helper that makes sockets in
// another network namespace. A Go program has threads, so it cannot enter one without privileges.
package helper

const (
	// Variable, set to an IP version, makes the program send new TCP sockets over descriptor 3, and exit.
	Variable = "OHMO_MAKE_SOCKETS"
	// Batch is how many it sends.
	Batch = 8
)
