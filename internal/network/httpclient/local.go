package httpclient

import (
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// sharedRange is the one that Tailscale and carriers use, which netip does not count as private.
var sharedRange = netip.MustParsePrefix("100.64.0.0/10")

// IsLocal reports whether a URL names this machine or one on a private network. It
// looks nothing up: a name is local if it has no dot, or an ending that public DNS does not serve.
func IsLocal(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" {
		return false
	}
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	if ip, err := netip.ParseAddr(host); err == nil {
		ip = ip.Unmap()
		return ip.IsLoopback() || ip.IsPrivate() || ip.IsLinkLocalUnicast() || ip.IsUnspecified() || sharedRange.Contains(ip)
	}
	return !strings.Contains(host, ".") || slices.ContainsFunc(
		[]string{".localhost", ".local", ".internal", ".lan", ".home.arpa", ".svc"},
		func(ending string) bool { return strings.HasSuffix(host, ending) })
}

// IsLoopback reports whether a URL names this machine.
func IsLoopback(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (strings.EqualFold(u.Hostname(), "localhost") || net.ParseIP(u.Hostname()).IsLoopback())
}
