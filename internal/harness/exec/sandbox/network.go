package sandbox

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/ohmo-dev/ohmo/internal/harness/exec/netns"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/process"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/proxy"
)

const (
	// proxyPort is below those that the kernel gives out, and is no usual server's.
	proxyPort = 31280
	// networkIdle is how long a network is kept for its group's next command.
	networkIdle = time.Minute
)

// network is a group's private network, whose only way out is the proxy.
type network struct {
	namespace *netns.Namespace
	proxy     *proxy.Server
	// commands and idle are guarded by the lock of [networks].
	commands int
	idle     *time.Timer

	mu sync.Mutex
	// forwarded holds the listeners inside for addresses outside.
	forwarded map[netip.AddrPort]*forward
	// published holds the listeners on this machine's loopback for servers inside, by port.
	published map[uint16]net.Listener
}

// networks holds those that are in use or idle, by group.
var networks = struct {
	sync.Mutex
	byGroup map[string]*network
}{byGroup: map[string]*network{}}

// joinNetwork gives the command its group's network, and returns the start of a command line that runs in it.
func (j *job) joinNetwork(ctx context.Context, bwrap string) (enter []string, err error) {
	group, idle := j.groupID(), networkIdle
	if group == "" {
		group, idle = rand.Text(), 0
	}
	n, err := useNetwork(group, bwrap, process.Find(j.own, "nsenter"))
	if err != nil {
		return nil, fmt.Errorf("cannot make the sandbox's network: %w", err)
	}
	j.afterwards(func() { n.release(group, idle) })
	rules := j.proxyRules()
	if err := j.openSession(ctx, n.proxy, rules); err != nil {
		return nil, err
	}
	j.useProxy(proxyPort, loopbackNames)
	j.useProxyInJavaBuilds()
	for _, address := range rules.Addresses {
		j.afterwards(n.forward(netip.MustParseAddrPort(address)))
	}
	if !j.policy.Supervised {
		j.Watch = append(j.Watch, n.publishServers)
	}
	enter, j.Files = n.namespace.Enter()
	return enter, nil
}

func useNetwork(group, bwrap, nsenter string) (*network, error) {
	networks.Lock()
	defer networks.Unlock()
	n := networks.byGroup[group]
	if n == nil {
		namespace, err := netns.New(bwrap, nsenter)
		if err != nil {
			return nil, err
		}
		listener, err := namespace.Listen(netip.AddrPortFrom(loopback, proxyPort))
		if err != nil {
			namespace.Close()
			return nil, err
		}
		n = &network{namespace: namespace, proxy: proxy.Serve(listener, true), forwarded: map[netip.AddrPort]*forward{}, published: map[uint16]net.Listener{}}
		networks.byGroup[group] = n
	}
	if n.commands++; n.idle != nil {
		n.idle.Stop()
	}
	return n, nil
}

func (n *network) release(group string, idle time.Duration) {
	networks.Lock()
	defer networks.Unlock()
	if n.commands--; n.commands > 0 {
		return
	}
	n.publish(nil)
	n.idle = time.AfterFunc(idle, func() {
		networks.Lock()
		defer networks.Unlock()
		if n.commands == 0 && networks.byGroup[group] == n {
			delete(networks.byGroup, group)
			n.proxy.Close()
			n.namespace.Close()
		}
	})
}
