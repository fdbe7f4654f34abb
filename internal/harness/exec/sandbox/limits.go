package sandbox

// threadsPerProcess turns the limit on processes into one for the kernel, which counts threads.
const threadsPerProcess = 8

func (l Limits) processes() int {
	if l.Processes > 0 {
		return l.Processes
	}
	return 1024
}

// memory is in bytes, and 0 if there is no limit.
func (l Limits) memory() int64 {
	if l.MemoryMB > 0 {
		return int64(l.MemoryMB) << 20
	}
	return machineMemory() / 4 * 3
}
