//go:build !linux

package sandbox

func machineMemory() int64 { return 0 }

func (*job) limitResources() {}
