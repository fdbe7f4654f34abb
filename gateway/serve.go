package gateway

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/control"
	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/web"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/gateway/internal/upkeep/replica"
)

// serve starts the parts in order, and stops them in reverse when ctx ends.
func (g *gateway) serve(ctx context.Context) (err error) {
	lasting := context.WithoutCancel(ctx)
	var listener net.Listener
	if g.terminal == nil {
		if listener, err = control.Listen(g.config.HTTP.Listen); err != nil {
			return fmt.Errorf("%w; set http.listen in gateway.json, or OHMO_HTTP_LISTEN, to a free address", err)
		}
		defer listener.Close()
	}
	if g.replica, err = replica.Join(lasting, g.db, g.log); err != nil {
		return err
	}
	g.assemble()
	for _, stopped := range g.registry.Stopped {
		defer stopped()
	}
	var ownerCode string
	if err := g.db.Update(lasting, func(tx *store.Tx) (err error) {
		if ownerCode, err = g.router.People.SettleOwner(tx); err != nil {
			return err
		}
		err = errors.Join(g.agents.SkipUsedFolders(tx), g.turns.CloseRestored(tx))
		for _, started := range g.registry.Started {
			if err == nil {
				err = started(tx)
			}
		}
		return err
	}); err != nil {
		return err
	}
	stopHTTP, err := g.offerRoutes(lasting, listener)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stopHTTP()) }()

	// The heartbeat goes on through the drain, or the others would take our turns.
	beatCtx, stopBeating := context.WithCancel(lasting)
	var beating sync.WaitGroup
	beating.Go(func() { g.replica.Heartbeat(beatCtx, g.turns.CancelFenced) })
	defer func() {
		stopBeating()
		beating.Wait()
		err = errors.Join(err, g.replica.Leave(lasting))
	}()

	g.workers.Start(ctx, g.replica.ID)
	g.db.StartTurnsWith(&store.TurnStarter{Replica: g.replica.ID, Workers: g.workers, Run: g.turns.Run})
	g.greet(ownerCode)
	var receiving sync.WaitGroup
	for _, r := range g.receivers {
		receiving.Go(func() { r.run(ctx) })
	}
	var backingUp sync.WaitGroup
	backingUp.Go(func() { g.backUpDaily(ctx) })
	defer backingUp.Wait()

	<-ctx.Done()
	g.turns.Drain()
	g.accepting.Lock()
	g.stopping.Store(true)
	g.accepting.Unlock()
	g.log.Info("stopping; unfinished work resumes at the next start")
	drainCtx, cancel := context.WithTimeout(lasting, g.drain)
	defer cancel()
	receiving.Wait()
	err = g.workers.Stop(drainCtx)
	g.outbox.Close(drainCtx)
	return err
}

func (g *gateway) offerRoutes(ctx context.Context, listener net.Listener) (stop func() error, err error) {
	if g.terminal == nil {
		return g.serveHTTP(listener)
	}
	g.db.Jobs().KeepToItself(g.replica.ID)
	if err := g.db.Update(ctx, g.localAPI().Resume); err != nil {
		return nil, err
	}
	mux := chi.NewRouter()
	for path, handler := range g.api() {
		mux.Mount(path, handler)
	}
	g.terminal(mux)
	return func() error { return nil }, nil
}

// serveHTTP serves the routes, and records in the workspace how to reach them.
func (g *gateway) serveHTTP(listener net.Listener) (stop func() error, err error) {
	g.address = reachable(listener.Addr().(*net.TCPAddr))
	record := control.Record{PID: os.Getpid(), Address: g.address, Token: rand.Text()}
	g.secrets.Add(record.Token)
	if err := record.Publish(g.workspace); err != nil {
		return nil, err
	}
	guard := &web.Guard{DB: g.db, Token: record.Token, MetricsToken: g.config.HTTP.MetricsToken, PublicURL: g.config.HTTP.PublicURL}
	server := &http.Server{Handler: web.Handler(g, guard, g.metrics.Registry, g.api(), g.webhooks()), ReadTimeout: 30 * time.Second}
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			g.log.Error("the HTTP server stopped", "error", err)
		}
	})
	return func() error {
		defer serving.Wait()
		return errors.Join(server.Close(), record.Withdraw(g.workspace))
	}, nil
}

func reachable(addr *net.TCPAddr) string {
	if addr.IP.IsUnspecified() {
		return net.JoinHostPort("127.0.0.1", strconv.Itoa(addr.Port))
	}
	return addr.String()
}
