//go:build !linux

package netns

import (
	"errors"
	"net"
	"net/netip"
)

// New fails, since only Linux has network namespaces. So do the rest.
func New(_, _ string) (*Namespace, error) { return nil, errors.ErrUnsupported }

func (*Namespace) Listen(netip.AddrPort) (net.Listener, error) { return nil, errors.ErrUnsupported }

func (*Namespace) Dial(netip.AddrPort) (net.Conn, error) { return nil, errors.ErrUnsupported }

func Listening(int) []netip.AddrPort { return nil }
