package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/idna"

	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/proxy"
	"github.com/ohmo-dev/ohmo/internal/network/guard"
)

func (j *job) networkEnabled() bool { return j.Network.Enabled == nil || *j.Network.Enabled }

// mayGoOnline reports whether the command could be given this machine's network, loopback and all.
func (j *job) mayGoOnline() bool {
	if j.policy.Supervised || j.Network.Enabled != nil {
		return !j.policy.Supervised && *j.Network.Enabled
	}
	return j.backend != dockerName && (j.backend == srtName || len(j.Network.AllowedDomains) == 0)
}

// online reports whether the command has this machine's network, unless it has a private one.
func (j *job) online() bool {
	return j.mayGoOnline() && (j.permit == nil || slices.Contains(j.permit.Hosts, permit.AnyHost))
}

// forbids reports whether the settings close a name or an address.
func (j *job) forbids(host string) bool {
	matches := func(pattern string) bool {
		if name, _, err := net.SplitHostPort(pattern); err == nil {
			pattern = name
		}
		suffix, wildcard := strings.CutPrefix(plainName(pattern), "*")
		return suffix == plainName(host) || wildcard && strings.HasSuffix(plainName(host), suffix)
	}
	allowed := j.Network.AllowedDomains
	return !j.networkEnabled() || slices.ContainsFunc(j.Network.DeniedDomains, matches) || len(allowed) > 0 && !slices.ContainsFunc(allowed, matches)
}

func plainName(host string) string {
	if host, _ = idna.ToASCII(strings.TrimSuffix(strings.ToLower(strings.TrimSpace(host)), ".")); host == "localhost" {
		return "127.0.0.1"
	}
	return host
}

func (j *job) proxyRules() proxy.Rules {
	rules := proxy.Rules{Hosts: []string{permit.AnyHost}, Forbidden: j.forbids, InForce: j.inForce, Guard: guard.New(nil)}
	if j.guard != nil {
		rules.Guard = *j.guard
	}
	if j.swapsSecrets() {
		rules.Secrets = j.secrets
	}
	named := j.hosts
	if j.permit != nil {
		rules.Hosts = j.permit.Hosts
		if !j.policy.Supervised {
			named = j.permit.Hosts
		}
	}
	for _, host := range named {
		if _, err := netip.ParseAddrPort(host); err == nil && permit.Reaches(rules.Hosts, host) {
			rules.Addresses = append(rules.Addresses, host)
		}
	}
	rules.AnyAddress = !j.isolated()

	// A proxy's address may hold a password, for which it is kept out of commands' variables.
	upstream := httpproxy.FromEnvironment()
	for name, value := range map[string]*string{"HTTP_PROXY": &upstream.HTTPProxy, "HTTPS_PROXY": &upstream.HTTPSProxy, "NO_PROXY": &upstream.NoProxy} {
		*value = cmp.Or(j.getenv(name), j.getenv(strings.ToLower(name)), *value)
	}
	rules.Upstream = upstream.ProxyFunc()
	return rules
}

// proxyVariables name the proxy. Those of npm and Yarn beat their own settings files.
var proxyVariables = []string{
	"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy", "npm_config_proxy", "npm_config_https_proxy", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY",
}

const loopbackNames = "localhost,127.0.0.1,::1"

func (j *job) openSession(ctx context.Context, server *proxy.Server, rules proxy.Rules) (err error) {
	if j.session, err = server.Open(ctx, rules); err != nil {
		return err
	}
	j.afterwards(func() { j.session.Close() })
	j.setenv("1", "NODE_USE_ENV_PROXY")
	if j.swapsSecrets() {
		return j.trustAuthority()
	}
	return nil
}

// useProxy tells the command of its session, at a port of the loopback that it sees.
func (j *job) useProxy(port int, bypass string) {
	j.setenv(fmt.Sprintf("http://%s@127.0.0.1:%d", j.session.Credential(), port), proxyVariables...)
	j.setenv(bypass, "NO_PROXY", "no_proxy")
}

// useProxyInJavaBuilds tells Maven and Gradle, which read no proxy variables. They show
// these options in their arguments, so it is only for a proxy in a private network.
func (j *job) useProxyInJavaBuilds() {
	user, password, _ := strings.Cut(j.session.Credential(), ":")
	options := " -Daether.connector.http.useSystemProperties=true -Djdk.http.auth.tunneling.disabledSchemes="
	for _, scheme := range []string{"http", "https"} {
		options += fmt.Sprintf(" -D%s.proxyHost=127.0.0.1 -D%[1]s.proxyPort=%d -D%[1]s.proxyUser=%[3]s -D%[1]s.proxyPassword=%[4]s", scheme, proxyPort, user, password)
	}
	for _, name := range []string{"MAVEN_OPTS", "GRADLE_OPTS"} {
		j.setenv(j.getenv(name)+options, name)
	}
}

// serveProxy opens the command's session on this machine's loopback.
func (j *job) serveProxy(ctx context.Context) (port int, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, fmt.Errorf("cannot start the sandbox's proxy: %w", err)
	}
	server := proxy.Serve(listener, false)
	j.afterwards(server.Close)
	rules := j.proxyRules()
	// A command that has the whole network gains nothing by being refused here.
	rules.AnyAddress = rules.AnyAddress || j.backend != srtName
	return listener.Addr().(*net.TCPAddr).Port, j.openSession(ctx, server, rules)
}

// proxySecrets gives a command that has this machine's network a proxy too, if it has secrets.
func (j *job) proxySecrets(ctx context.Context) error {
	if !j.swapsSecrets() {
		return nil
	}
	port, err := j.serveProxy(ctx)
	if err == nil {
		j.useProxy(port, "")
	}
	return err
}
