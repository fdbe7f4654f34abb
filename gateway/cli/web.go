package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"

	"github.com/spf13/cobra"

	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/control"
	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/web"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/text/qrcode"
)

func webCommand(run runner) *cobra.Command {
	cmd := &cobra.Command{Use: "web", Short: "Print a link that signs a browser in to the console, once", Args: cobra.NoArgs}
	signOut := cmd.Flags().Bool("sign-out", false, "end every browser's session, and every unused link")
	qr := cmd.Flags().Bool("qr", false, "also draw the link as a QR code, for a phone")
	cmd.RunE = run(func(in *invocation, ctx context.Context) error {
		if *signOut {
			return in.sayFromDatabase(ctx, func(tx *store.Tx) (string, error) { return "Every browser is signed out.", web.RemoveKeys(tx) })
		}
		if err := in.printLink(ctx, *qr); err != nil {
			return err
		}
		_, err := fmt.Fprintf(cmd.ErrOrStderr(), "Open it within %.0f minutes. It works once, and whoever uses it acts as you.\n", web.LinkLifetime.Minutes())
		return err
	})
	return cmd
}

// printLink writes to the database, and not through the API: replicas share a
// workspace, so the token recorded there may be another's.
func (in *invocation) printLink(ctx context.Context, qr bool) error {
	if os.Getenv(pidVariable) != "" {
		return fmt.Errorf("the agent may not sign itself in (%s is set); run `ohmo web` in a terminal of your own", pidVariable)
	}
	origin, err := in.consoleOrigin(ctx)
	if err != nil {
		return err
	}
	if qr && isLoopback(origin) {
		return fmt.Errorf("a phone cannot open %s; set http.public_url to the address at which it reaches the gateway", origin)
	}
	return in.sayFromDatabase(ctx, func(tx *store.Tx) (string, error) {
		link, err := web.NewLink(tx, origin)
		if !qr || err != nil {
			return link, err
		}
		drawing, _, err := qrcode.Terminal(link)
		return drawing + link, err
	})
}

func isLoopback(origin string) bool {
	u, err := url.Parse(origin)
	return err == nil && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback())
}

func (in *invocation) consoleOrigin(ctx context.Context) (string, error) {
	if in.configErr != nil {
		return "", in.configErr
	}
	status, err := control.Find(ctx, in.workspace)
	public, replicated := in.config.HTTP.PublicURL, in.config.DatabaseURL != ""
	_, port, _ := net.SplitHostPort(in.config.HTTP.Listen) // The configuration has checked it.
	switch {
	case public != "" && (status.Running || replicated):
		return public, nil
	case status.Running:
		return "http://" + status.Address, nil
	case replicated && port != "0":
		return "http://" + net.JoinHostPort("127.0.0.1", port), nil
	}
	return "", cmp.Or(err, errors.New("the gateway is not running; start it with `ohmo gateway start`, or `ohmo gateway run` in another terminal"))
}
