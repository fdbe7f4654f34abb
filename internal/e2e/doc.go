// Package e2e tests the built binary from outside, against stand-ins for the
// chat platforms and the model, on both databases.
package e2e
