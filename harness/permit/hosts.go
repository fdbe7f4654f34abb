package permit

import (
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
)

const (
	// Registries is the preset for the usual package registries.
	Registries = "registries"
	// AnyHost stands for the whole network, where a sandbox can only turn that on or off.
	// Nobody can ask for it by name.
	AnyHost = "*"
)

// registryHosts serve the packages of npm, Python, Go, Rust, Java, Ruby and .NET.
var registryHosts = []string{
	"registry.npmjs.org", "registry.yarnpkg.com", "pypi.org", "files.pythonhosted.org", "proxy.golang.org", "sum.golang.org",
	"index.crates.io", "static.crates.io", "repo.maven.apache.org", "repo1.maven.org", "plugins.gradle.org", "plugins-artifacts.gradle.org",
	"rubygems.org", "index.rubygems.org", "api.nuget.org",
}

// hostName needs a dot, and a last label that no resolver reads as part of an address.
var hostName = regexp.MustCompile(`^([a-z0-9-]+\.)+[a-z][a-z0-9-]*$`)

// ParseHost returns a host in its one spelling. It takes a name or "*.name", which
// stand for ports 80 and 443 unless a port follows; an address with a port; and [Registries].
func ParseHost(text string) (string, error) {
	host, port := splitPort(strings.ToLower(strings.TrimSpace(text)))
	number, err := strconv.ParseUint(port, 10, 16)
	hasPort := err == nil && number > 0
	if host == "localhost" {
		host = "127.0.0.1"
	}
	if address, err := netip.ParseAddr(host); err == nil && hasPort && address.Zone() == "" && !address.IsUnspecified() {
		return netip.AddrPortFrom(address.Unmap(), uint16(number)).String(), nil
	}
	if host == Registries && port == "" {
		return Registries, nil
	}
	name, wildcard := strings.CutPrefix(strings.TrimSuffix(host, "."), "*.")
	name, err = idna.Lookup.ToASCII(name)
	if err != nil || len(name) > 253 || !hostName.MatchString(name) || port != "" && !hasPort {
		return "", fmt.Errorf("%.80q is not a host: write a name (api.example.com), all names under one (*.example.com), "+
			"an address with its port (127.0.0.1:5432), or %q", text, Registries)
	}
	if wildcard {
		if suffix, _ := publicsuffix.PublicSuffix(name); suffix == name {
			return "", fmt.Errorf("%q takes in sites that anyone can register: name one site, as in *.example.%s", text, name)
		}
		name = "*." + name
	}
	if hasPort {
		name += ":" + strconv.FormatUint(number, 10)
	}
	return name, nil
}

// ParseHosts is [ParseHost] for a list, from which it drops repeats.
func ParseHosts(texts []string) ([]string, error) {
	var hosts []string
	for _, text := range texts {
		host, err := ParseHost(text)
		if err != nil {
			return nil, err
		}
		hosts = append(hosts, host)
	}
	return union(nil, hosts, holdsHost), nil
}

// HostOf returns the host that a permit must name for a web address to be reached.
func HostOf(address *url.URL) (string, error) {
	port := address.Port()
	if _, err := netip.ParseAddr(address.Hostname()); port == "" && (err == nil || address.Hostname() == "localhost") {
		port = map[string]string{"http": "80", "https": "443"}[address.Scheme]
	}
	if port == "" {
		return ParseHost(address.Hostname())
	}
	return ParseHost(net.JoinHostPort(address.Hostname(), port))
}

// Reaches reports whether hosts take in a destination, which is "name:port" or "address:port".
// It does not say whether a name may resolve to a private address.
func Reaches(hosts []string, destination string) bool {
	host, err := ParseHost(destination)
	return slices.Contains(hosts, AnyHost) || err == nil && covers(hosts, []string{host}, holdsHost)
}

func holdsHost(outer, inner string) bool {
	if outer == Registries && inner != Registries {
		return covers(registryHosts, []string{inner}, holdsHost)
	}
	outerName, outerPort := splitPort(outer)
	innerName, innerPort := splitPort(inner)
	suffix, wildcard := strings.CutPrefix(outerName, "*")
	return outer == AnyHost || (outerName == innerName || wildcard && hostName.MatchString(strings.TrimPrefix(innerName, "*.")) && strings.HasSuffix(innerName, suffix)) &&
		(outerPort == innerPort || outerPort == "" && (innerPort == "80" || innerPort == "443"))
}

func splitPort(text string) (host, port string) {
	if host, port, err := net.SplitHostPort(text); err == nil && port != "" {
		return host, port
	}
	return text, ""
}
