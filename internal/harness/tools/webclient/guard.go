package webclient

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"
)

// special lists what is not public although netip counts it as global unicast.
var special = []string{
	"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "198.18.0.0/15",
	"198.51.100.0/24", "203.0.113.0/24", "240.0.0.0/4",
	"168.63.129.16/32", // Azure's host services
	"2001::/23", "2001:db8::/32", "3fff::/20",
}

func within(ip netip.Addr, prefix string) bool { return netip.MustParsePrefix(prefix).Contains(ip) }

// isPublic reports whether ip belongs to the internet at large.
func isPublic(ip netip.Addr) bool {
	ip = ip.WithZone("").Unmap()
	// NAT64 and 6to4 addresses lead to the IPv4 address inside them.
	switch b := ip.As16(); {
	case within(ip, "64:ff9b::/96"):
		return isPublic(netip.AddrFrom4([4]byte(b[12:])))
	case within(ip, "2002::/16"):
		return isPublic(netip.AddrFrom4([4]byte(b[2:6])))
	case ip.Is6() && !within(ip, "2000::/3"):
		return false
	}
	return ip.IsGlobalUnicast() && !ip.IsPrivate() && !slices.ContainsFunc(special, func(p string) bool { return within(ip, p) })
}

// looksPublic judges a name that has no address here, so that only a proxy can find it.
func looksPublic(host string) bool {
	dot := strings.LastIndexByte(host, '.')
	top := host[dot+1:]
	// A proxy may read "127.1" or "0x7f.0x1" as an address.
	return dot > 0 && top != "" && top[0] >= 'a' &&
		!slices.Contains([]string{"localhost", "localdomain", "local", "internal", "intranet", "lan", "home", "corp", "arpa", "svc"}, top)
}

// refusal is the guard's error.
type refusal string

func (r refusal) Error() string {
	return fmt.Sprintf("%s is not a public address; the owner can open it with web.allow_private in settings.json", string(r))
}

// guard keeps connections to public addresses.
type guard struct {
	// allowed holds the host names, addresses and ranges that are exempt.
	allowed []string
	lookUp  func(ctx context.Context, network, host string) ([]netip.Addr, error)
	dial    func(ctx context.Context, network, address string) (net.Conn, error)
}

func canonical(host string) string { return strings.TrimSuffix(strings.ToLower(host), ".") }

func (g guard) exempts(host string, ip netip.Addr) bool {
	ip = ip.Unmap()
	return slices.ContainsFunc(g.allowed, func(entry string) bool {
		if prefix, err := netip.ParsePrefix(entry); err == nil {
			return prefix.Contains(ip)
		}
		if address, err := netip.ParseAddr(entry); err == nil {
			return address.Unmap() == ip
		}
		return canonical(entry) == canonical(host)
	})
}

func (g guard) addresses(ctx context.Context, host string) ([]netip.Addr, error) {
	if ip, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{ip}, nil
	}
	return g.lookUp(ctx, "ip", host)
}

// judge refuses a host if any one of its addresses is closed.
func (g guard) judge(host string, ips []netip.Addr) error {
	for _, ip := range ips {
		if isPublic(ip) || g.exempts(host, ip) {
			continue
		}
		if shown := ip.Unmap().String(); shown != host {
			return refusal(host + " (" + shown + ")")
		}
		return refusal(host)
	}
	return nil
}

// judgeProxied judges a host to which a proxy will connect.
func (g guard) judgeProxied(ctx context.Context, host string) error {
	// Behind a proxy there may be no name server that answers.
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if ips, _ := g.addresses(ctx, host); len(ips) > 0 {
		return g.judge(host, ips)
	}
	if looksPublic(canonical(host)) || g.exempts(host, netip.Addr{}) {
		return nil
	}
	return refusal(host)
}

// connect dials the very addresses that it judged, so that a second look-up
// cannot lead elsewhere.
func (g guard) connect(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	ips, err := g.addresses(ctx, host)
	if err != nil {
		return nil, err
	}
	if err := g.judge(host, ips); err != nil {
		return nil, err
	}
	// IPv4 goes first, since a broken IPv6 route is the commoner fault.
	slices.SortStableFunc(ips, func(a, b netip.Addr) int { return a.Unmap().BitLen() - b.Unmap().BitLen() })
	err = fmt.Errorf("%s has no address", host)
	for _, ip := range ips {
		var conn net.Conn
		if conn, err = g.dial(ctx, network, net.JoinHostPort(ip.Unmap().String(), port)); err == nil {
			return conn, nil
		}
	}
	return nil, err
}
