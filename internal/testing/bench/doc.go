// Package bench measures the gateway: the built binary against the stand-ins, and
// under load in the benchmark's own process, where no platform limits the rate.
package bench
