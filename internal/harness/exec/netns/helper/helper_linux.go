package helper

import "syscall"

// This package imports only syscall, so that it starts, and ends the program, before the costly ones.
func init() {
	version, _ := syscall.Getenv(Variable)
	switch version {
	case "4":
		syscall.Exit(send(syscall.AF_INET))
	case "6":
		syscall.Exit(send(syscall.AF_INET6))
	}
}

// send returns the exit status.
func send(family int) int {
	sockets := make([]int, Batch)
	for i := range sockets {
		var err error
		if sockets[i], err = syscall.Socket(family, syscall.SOCK_STREAM|syscall.SOCK_NONBLOCK, 0); err != nil {
			return 1
		}
	}
	if syscall.Sendmsg(3, []byte{0}, syscall.UnixRights(sockets...), nil, 0) != nil {
		return 1
	}
	return 0
}
