//go:build !crashtest

package store

func crashPoint() {}
