package netns

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ohmo-dev/ohmo/internal/harness/exec/netns/helper"
)

// New takes the paths of two programs. bwrap makes the network, since security modules
// often let no other program do that.
func New(bwrap, nsenter string) (*Namespace, error) {
	sockets, err := makeSockets(4, []string{bwrap, "--unshare-net", "--ro-bind", "/", "/", "--"}, nil)
	if err != nil {
		return nil, err
	}
	n := &Namespace{nsenter: nsenter, spare: map[int][]*os.File{4: sockets}}
	if err = n.keep(sockets[0], unix.SIOCGSKNS); err == nil && os.Getuid() != 0 {
		err = n.keep(n.files[0], unix.NS_GET_USERNS)
	}
	if err != nil {
		n.Close()
		return nil, fmt.Errorf("cannot open the namespace: %w", err)
	}
	return n, nil
}

func (n *Namespace) keep(of *os.File, request uint) error {
	fd, err := unix.IoctlRetInt(int(of.Fd()), request)
	if err == nil {
		n.files = append(n.files, os.NewFile(uintptr(fd), "namespace"))
	}
	return err
}

// makeSockets runs this very program as the helper, even if an upgrade has replaced its file.
func makeSockets(version int, enter []string, files []*os.File) (sockets []*os.File, err error) {
	self, err := os.OpenFile("/proc/self/exe", unix.O_PATH, 0)
	if err != nil {
		return nil, err
	}
	defer self.Close()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(pair[0])
	theirs := os.NewFile(uintptr(pair[1]), "helper")
	defer theirs.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, enter[0], append(enter[1:], fmt.Sprint("/proc/self/fd/", 4+len(files)))...)
	cmd.Env, cmd.Dir, cmd.WaitDelay = []string{fmt.Sprint(helper.Variable, "=", version)}, "/", time.Second
	cmd.ExtraFiles = append(append([]*os.File{theirs}, files...), self)
	if output, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%s (%w)", strings.TrimSpace(string(output)), err)
	}
	control := make([]byte, unix.CmsgSpace(4*helper.Batch))
	_, length, _, _, err := unix.Recvmsg(pair[0], make([]byte, 1), control, unix.MSG_DONTWAIT|unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("the helper sent no sockets: %w", err)
	}
	messages, err := unix.ParseSocketControlMessage(control[:length])
	if err != nil || len(messages) == 0 {
		return nil, errors.New("the helper's sockets did not arrive")
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	for _, fd := range fds {
		sockets = append(sockets, os.NewFile(uintptr(fd), "socket"))
	}
	return sockets, err
}

// socket returns a new one for this address. It stays in the network where it was made.
func (n *Namespace) socket(address netip.AddrPort) (*os.File, unix.Sockaddr, error) {
	version, target := 6, unix.Sockaddr(&unix.SockaddrInet6{Port: int(address.Port()), Addr: address.Addr().As16()})
	if address.Addr().Is4() {
		version, target = 4, &unix.SockaddrInet4{Port: int(address.Port()), Addr: address.Addr().As4()}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.spare == nil {
		return nil, nil, net.ErrClosed
	}
	if len(n.spare[version]) == 0 {
		enter, files := n.Enter()
		sockets, err := makeSockets(version, enter, files)
		if err != nil {
			return nil, nil, err
		}
		n.spare[version] = sockets
	}
	socket := n.spare[version][0]
	n.spare[version] = n.spare[version][1:]
	return socket, target, nil
}

// Listen listens in the network, which gains the address if that is of IPv4.
func (n *Namespace) Listen(address netip.AddrPort) (net.Listener, error) {
	socket, target, err := n.socket(address)
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	fd := int(socket.Fd())
	if ip := address.Addr(); ip.Is4() && !ip.IsLoopback() {
		alias, _ := unix.NewIfreq("lo:" + hex.EncodeToString(ip.AsSlice())) // The name is short enough.
		if err := errors.Join(alias.SetInet4Addr(ip.AsSlice()), unix.IoctlIfreq(fd, unix.SIOCSIFADDR, alias)); err != nil {
			return nil, err
		}
	}
	if err := errors.Join(unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1), unix.Bind(fd, target)); err != nil {
		return nil, err
	}
	if err := unix.Listen(fd, unix.SOMAXCONN); err != nil {
		return nil, err
	}
	return net.FileListener(socket)
}

// Dial connects to a server in the network. If that fails late, the first read or write says so.
func (n *Namespace) Dial(address netip.AddrPort) (net.Conn, error) {
	socket, target, err := n.socket(address)
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	if err := unix.Connect(int(socket.Fd()), target); err != nil && !errors.Is(err, unix.EINPROGRESS) {
		return nil, err
	}
	return net.FileConn(socket)
}

// Listening returns the loopback addresses at which servers listen in a process's network.
func Listening(pid int) (addresses []netip.AddrPort) {
	theirs, _ := os.Readlink(fmt.Sprintf("/proc/%d/ns/net", pid))
	if ours, _ := os.Readlink("/proc/self/ns/net"); theirs == ours {
		return nil // It has yet to enter its own.
	}
	for _, table := range []struct {
		name     string
		loopback netip.Addr
	}{{"tcp", netip.AddrFrom4([4]byte{127, 0, 0, 1})}, {"tcp6", netip.IPv6Loopback()}} {
		content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/%s", pid, table.name))
		for line := range strings.Lines(string(content)) {
			const listens = "0A"
			fields := strings.Fields(line)
			if len(fields) < 4 || fields[3] != listens {
				continue
			}
			ip, port := parseAddress(fields[1])
			if ip.IsUnspecified() {
				ip = table.loopback
			}
			if ip.IsLoopback() {
				addresses = append(addresses, netip.AddrPortFrom(ip, port))
			}
		}
	}
	return addresses
}

// parseAddress reads the kernel's form, in which each four bytes are a number in the machine's order.
func parseAddress(text string) (netip.Addr, uint16) {
	digits, portDigits, _ := strings.Cut(text, ":")
	raw, _ := hex.DecodeString(digits)
	for i := 0; i+4 <= len(raw); i += 4 {
		binary.NativeEndian.PutUint32(raw[i:], binary.BigEndian.Uint32(raw[i:]))
	}
	ip, _ := netip.AddrFromSlice(raw)
	port, _ := strconv.ParseUint(portDigits, 16, 16)
	return ip.Unmap(), uint16(port)
}
