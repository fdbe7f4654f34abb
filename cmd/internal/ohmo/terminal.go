package ohmo

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ohmo-dev/ohmo/cmd/internal/cli/cmdline"
	"github.com/ohmo-dev/ohmo/cmd/internal/tui"
)

// conversation is bare `ohmo`: the owner's own conversation, in the terminal.
type conversation struct {
	*app
	prompt, resume string
	// gatewayFlags names the given flags that only a gateway started by this process can obey.
	gatewayFlags []string
}

func (a *app) addConversation(root *cobra.Command) *conversation {
	c, flags := &conversation{app: a}, root.Flags()
	flags.StringVarP(&c.prompt, "print", "p", "", "print the answer to a `message`, and exit; - reads it from standard input")
	flags.StringVar(&c.resume, "resume", "", "go back to an earlier conversation, by its `number` in /resume")
	flags.Bool("continue", true, "go on with the last conversation, as always")
	for _, f := range []struct{ name, variable, usage string }{
		{"model", "OPENHARNESS_MODEL", "the model's `name`"},
		{"profile", "OPENHARNESS_PROFILE", "the model's profile, by `name`"},
		{"max-turns", "OPENHARNESS_MAX_TURNS", "the most model `calls` for one message"},
	} {
		flags.Func(f.name, f.usage+", if no gateway is running", func(value string) error {
			c.gatewayFlags = append(c.gatewayFlags, "--"+f.name)
			return os.Setenv(f.variable, value)
		})
	}
	return c
}

func (c *conversation) run(cmd *cobra.Command) (err error) {
	ctx, cancel := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer cancel()
	printing := cmd.Flags().Changed("print")
	if c.prompt, err = cmdline.Value(c.prompt, cmd.InOrStdin()); err != nil {
		return err
	}
	switch {
	case printing && strings.TrimSpace(c.prompt) == "":
		return errors.New("-p needs a message")
	case !printing && !cmdline.HasTerminal():
		return cmdline.Misuse(errors.New("there is no terminal to talk in; use -p MESSAGE, or -p - to read the message from standard input"))
	case (len(c.gatewayFlags) > 0 || c.cwdFlag != "") && c.gateway.Running(ctx):
		return cmdline.Misuse(errors.New("the running gateway has its own model and folder; leave out " + cmp.Or(strings.Join(c.gatewayFlags, " and "), "--cwd") + ", and use /model, /provider or /cd"))
	}
	workspace, err := c.workspaceDir()
	if err != nil {
		return err
	}
	api, stop, err := c.gateway.Connect(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stop()) }()
	chat := chatClient{api, workspace}
	if !printing {
		return c.converse(ctx, chat)
	}
	if c.resume != "" {
		if err := chat.print(ctx, "/resume "+c.resume, cmd.ErrOrStderr(), cmd.ErrOrStderr()); err != nil {
			return err
		}
	}
	if err = chat.print(ctx, c.prompt, cmd.OutOrStdout(), cmd.ErrOrStderr()); ctx.Err() != nil {
		return errors.Join(errors.New("interrupted"), chat.send(context.WithoutCancel(ctx), "/stop"))
	}
	return err
}

func (c *conversation) converse(ctx context.Context, chat chatClient) error {
	p, err := newGatewayConversation(ctx, chat)
	if err != nil {
		return err
	}
	if c.resume != "" {
		p.Send("/resume " + c.resume)
	}
	return errors.Join(tui.Run(ctx, p, tui.Options{Name: "ohmo"}), p.close())
}
