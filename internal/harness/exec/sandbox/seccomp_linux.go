package sandbox

import (
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// architectures are those that are little-endian and make sockets by no other call.
var architectures = map[string]uint32{
	"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64, "arm": unix.AUDIT_ARCH_ARM, "riscv64": unix.AUDIT_ARCH_RISCV64,
}

// socketFilter returns a seccomp program that refuses new sockets for the network, local ones, or
// both. Landlock's own rules let UDP and MPTCP pass. It returns nil if all sockets are allowed.
func socketFilter(network, local bool) ([]unix.SockFilter, error) {
	if network && local {
		return nil, nil
	}
	architecture, ok := architectures[runtime.GOARCH]
	if !ok {
		return nil, fmt.Errorf("not run: on %s, Landlock cannot close sockets; install bubblewrap", runtime.GOARCH)
	}
	// These are offsets in the kernel's seccomp_data.
	const call, callersArchitecture, firstArgument, secondArgument = 0, 4, 16, 24
	const x32Calls, socketType = 0x40000000, 0xf
	const allow, refuse, missing = unix.SECCOMP_RET_ALLOW, unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES), unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
	var program []bpf.Instruction
	load := func(offset uint32) { program = append(program, bpf.LoadAbsolute{Off: offset, Size: 4}) }
	returnIf := func(test bpf.JumpTest, value, verdict uint32) {
		program = append(program, bpf.JumpIf{Cond: test, Val: value, SkipFalse: 1}, bpf.RetConstant{Val: verdict})
	}
	verdict := map[bool]uint32{true: allow, false: refuse}

	load(callersArchitecture)
	returnIf(bpf.JumpNotEqual, architecture, missing)
	load(call)
	returnIf(bpf.JumpGreaterOrEqual, x32Calls, missing)
	returnIf(bpf.JumpEqual, unix.SYS_IO_URING_SETUP, missing) // A ring can make sockets too.
	if !local {
		// One of a pair of datagram sockets can still send to any socket file.
		program = append(program, bpf.JumpIf{Cond: bpf.JumpEqual, Val: unix.SYS_SOCKETPAIR, SkipFalse: 7})
		load(secondArgument)
		program = append(program, bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: socketType})
		returnIf(bpf.JumpEqual, unix.SOCK_STREAM, allow)
		returnIf(bpf.JumpEqual, unix.SOCK_SEQPACKET, allow)
		program = append(program, bpf.RetConstant{Val: refuse})
	}
	returnIf(bpf.JumpNotEqual, unix.SYS_SOCKET, allow)
	load(firstArgument)
	returnIf(bpf.JumpEqual, unix.AF_NETLINK, allow) // Programs list interfaces with it.
	returnIf(bpf.JumpEqual, unix.AF_UNIX, verdict[local])
	program = append(program, bpf.RetConstant{Val: verdict[network]})

	raw, err := bpf.Assemble(program)
	filter := make([]unix.SockFilter, len(raw))
	for i, instruction := range raw {
		filter[i] = unix.SockFilter{Code: instruction.Op, Jt: instruction.Jt, Jf: instruction.Jf, K: instruction.K}
	}
	return filter, err
}

func filterThread(filter []unix.SockFilter) error {
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program)))
	return errorOf(errno)
}
