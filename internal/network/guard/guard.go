// Package guard keeps connections to public addresses.
package guard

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

// Refusal is the guard's error.
type Refusal struct {
	Host string
	// IP is unset if the host was judged by its name.
	IP netip.Addr
}

func (r Refusal) Error() string {
	if r.IP.IsValid() && r.IP.String() != r.Host {
		return fmt.Sprintf("%s (%s) is not a public address", r.Host, r.IP)
	}
	return r.Host + " is not a public address"
}

// Guard judges hosts, and connects to those that pass.
type Guard struct {
	// Allowed holds the host names, addresses and ranges that are exempt.
	Allowed []string
	// Closed holds addresses that count as private, whatever their range.
	Closed []netip.Addr
	LookUp func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial   func(ctx context.Context, network, address string) (net.Conn, error)
}

// New returns a guard that uses this machine's resolver and network.
func New(allowed []string) Guard {
	dialer := &net.Dialer{Timeout: 5 * time.Second}
	return Guard{Allowed: allowed, LookUp: net.DefaultResolver.LookupNetIP, Dial: dialer.DialContext}
}

func canonical(host string) string { return strings.TrimSuffix(strings.ToLower(host), ".") }

func (g Guard) exempts(host string, ip netip.Addr) bool {
	ip = ip.Unmap()
	return slices.ContainsFunc(g.Allowed, func(entry string) bool {
		if prefix, err := netip.ParsePrefix(entry); err == nil {
			return prefix.Contains(ip)
		}
		if address, err := netip.ParseAddr(entry); err == nil {
			return address.Unmap() == ip
		}
		return canonical(entry) == canonical(host)
	})
}

func (g Guard) addresses(ctx context.Context, host string) ([]netip.Addr, error) {
	if ip, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{ip}, nil
	}
	return g.LookUp(ctx, "ip", host)
}

// judge refuses a host if any one of its addresses is closed.
func (g Guard) judge(host string, ips []netip.Addr) error {
	for _, ip := range ips {
		if ip = ip.Unmap(); (!isPublic(ip) || slices.Contains(g.Closed, ip)) && !g.exempts(host, ip) {
			return Refusal{host, ip}
		}
	}
	return nil
}

// JudgeProxied judges a host to which a proxy will connect.
func (g Guard) JudgeProxied(ctx context.Context, host string) error {
	// Behind a proxy there may be no name server that answers.
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if ips, _ := g.addresses(ctx, host); len(ips) > 0 {
		return g.judge(host, ips)
	}
	if looksPublic(canonical(host)) || g.exempts(host, netip.Addr{}) {
		return nil
	}
	return Refusal{Host: host}
}

// Connect dials the very addresses that it judged, so that a second look-up
// cannot lead elsewhere.
func (g Guard) Connect(ctx context.Context, network, address string) (net.Conn, error) {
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
		if conn, err = g.Dial(ctx, network, net.JoinHostPort(ip.Unmap().String(), port)); err == nil {
			return conn, nil
		}
	}
	return nil, err
}
