package sandbox

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/internal/harness/exec/netns"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/proxy"
)

var loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

const (
	// publishEvery is how often a running command's network is searched for servers.
	publishEvery = 500 * time.Millisecond
	maxPublished = 16
)

// forward is a listener in a network, for as long as commands there name its address.
type forward struct {
	listener net.Listener
	commands int
}

// forward makes an address outside the network answer inside it, for programs that know no proxy.
// Where that cannot be, a connection fails as it does to any other address.
func (n *network) forward(address netip.AddrPort) (release func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	f := n.forwarded[address]
	if f == nil {
		// The model may name the port of a server that it is about to start, which must find it free.
		if address.Addr().IsLoopback() && (n.published[address.Port()] != nil || isFree(address)) {
			return func() {}
		}
		listener, err := n.namespace.Listen(address)
		if err != nil {
			return func() {}
		}
		f = &forward{listener: listener}
		n.forwarded[address] = f
		go serve(listener, func(client net.Conn) { n.proxy.Forward(client, address.String()) })
	}
	f.commands++
	return func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		if f.commands--; f.commands == 0 {
			f.listener.Close()
			delete(n.forwarded, address)
		}
	}
}

// isFree reports whether nothing on this machine listens at an address. It makes no connection.
func isFree(address netip.AddrPort) bool {
	listener, err := net.Listen("tcp", address.String())
	if err == nil {
		listener.Close()
	}
	return err == nil
}

func serve(listener net.Listener, handle func(net.Conn)) {
	for {
		client, err := listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(publishEvery) // This process is out of descriptors.
		default:
			go handle(client)
		}
	}
}

// publishServers keeps the network's servers open to the owner's browser while a command runs.
func (n *network) publishServers(ctx context.Context, pid int) error {
	every(ctx, publishEvery, func() bool {
		n.publish(netns.Listening(pid))
		return true
	})
	return nil
}

// every calls step at intervals, until it returns false or ctx ends.
func every(ctx context.Context, interval time.Duration, step func() bool) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			if !step() {
				return
			}
		}
	}
}

// publish makes these servers, and no others, answer at the same ports of this machine's loopback, where those are free.
func (n *network) publish(servers []netip.AddrPort) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for port, listener := range n.published {
		if !slices.ContainsFunc(servers, func(server netip.AddrPort) bool { return server.Port() == port }) {
			listener.Close()
			delete(n.published, port)
		}
	}
	for _, server := range servers {
		const firstUserPort = 1024
		port := server.Port()
		if port < firstUserPort || port == proxyPort || n.forwarded[server] != nil || n.published[port] != nil || len(n.published) == maxPublished {
			continue
		}
		listener, err := net.Listen("tcp", netip.AddrPortFrom(loopback, port).String())
		if err != nil {
			continue
		}
		n.published[port] = listener
		go serve(listener, func(browser net.Conn) {
			defer browser.Close()
			if inside, err := n.namespace.Dial(server); err == nil {
				proxy.Splice(browser, inside)
			}
		})
	}
}
