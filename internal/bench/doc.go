// Package bench measures the built binary against the stand-ins.
package bench
