// Package mcpcmd is the mcp command: the MCP servers and their logins.
package mcpcmd

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/ohmo-dev/ohmo/internal/harness/extensions/mcp"
	"github.com/ohmo-dev/ohmo/internal/harness/loader"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

const (
	checkPatience = 30 * time.Second
	loginPatience = 10 * time.Minute
)

// New returns the command. workspace, if set, finds the folder whose settings and plugins are meant.
func New(workspace func() (string, error)) *cobra.Command {
	root := &cobra.Command{Use: "mcp", Short: "Add and remove MCP servers, and log in to them"}
	add := func(use, short string, args int, run func(*session, []string) error) *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(args), RunE: func(cmd *cobra.Command, args []string) error {
			s, err := open(cmd, workspace)
			if err != nil {
				return err
			}
			defer s.kit.Close()
			return run(s, args)
		}}
		root.AddCommand(cmd)
		return cmd
	}
	add("list", "List the servers", 0, (*session).list).Flags().Bool("check", false, "connect to each, and fail if any is down")
	add("add NAME JSON", "Add a server, or replace the one of that name", 2, (*session).add).Example = `  add files '{"command": "npx", "args": ["-y", "@modelcontextprotocol/server-filesystem", "/srv/notes"]}'
  add tracker '{"type": "http", "url": "https://mcp.example.com/mcp"}'`
	add("remove NAME", "Remove a server, and its login", 1, (*session).remove)
	add("login NAME", "Log in to a server with OAuth", 1, (*session).login)
	add("logout NAME", "Remove a server's login and stored secrets", 1, (*session).logout)
	return root
}

// session is one run of a command.
type session struct {
	cmd      *cobra.Command
	settings *settings.Settings
	secrets  redact.Secrets
	kit      *loader.Loader
}

func open(cmd *cobra.Command, workspace func() (string, error)) (s *session, err error) {
	s, options := &session{cmd: cmd}, loader.Options{}
	if workspace != nil {
		options.Workspace, err = workspace()
	}
	if err == nil {
		s.settings, err = settings.LoadFor(options.Workspace)
	}
	if err != nil {
		return nil, err
	}
	s.secrets.Add(s.settings.Secrets()...)
	s.kit = loader.New(options)
	s.kit.Configure(s.settings, s.secrets.Scrub(os.Environ()))
	return s, nil
}

func (s *session) say(format string, args ...any) {
	fmt.Fprintf(s.cmd.OutOrStdout(), format+"\n", args...)
}

func (s *session) list([]string) (err error) {
	check, _ := s.cmd.Flags().GetBool("check") // It is declared above.
	if check {
		s.kit.StartMCP(nil)
	}
	servers := s.kit.MCPServers(s.cmd.Context(), checkPatience)
	if len(servers) == 0 {
		s.say("No MCP server is set up. Add one with `%s add`.", s.cmd.Parent().CommandPath())
	}
	table := tabwriter.NewWriter(s.cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	for _, server := range servers {
		state := string(server.State)
		switch server.State {
		case mcp.Off:
			state = ""
		case mcp.Connected:
			state += fmt.Sprintf("; tools: %d, prompts: %d", server.Tools, len(server.Commands))
		case mcp.Disabled:
		default:
			if state = strings.TrimSuffix(state+": "+s.secrets.Remove(server.Reason), ": "); check {
				err = errors.New("not every server could be used")
			}
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", server.Name, server.Transport, server.Target, state)
	}
	return errors.Join(table.Flush(), err)
}

func (s *session) add(args []string) error {
	name := args[0]
	if err := s.settings.Store().AddMCPServer(name, args[1]); err != nil {
		return err
	}
	s.say("Saved %s. It applies from the next message on; `%s list --check` tries it now.", name, s.cmd.Parent().CommandPath())
	return nil
}

func (s *session) remove(args []string) error {
	err := s.kit.RemoveMCP(s.cmd.Context(), args[0])
	if err == nil {
		s.say("Removed %s.", args[0])
	}
	return err
}

func (s *session) login(args []string) error {
	ctx, stop := signal.NotifyContext(s.cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	err := s.kit.LoginMCP(ctx, args[0], func(address string, returned <-chan string) (string, error) {
		s.say("Log in at this address:\n\n%s\n", address)
		s.say("A browser on another machine ends on a page that cannot load. Paste that page's address here.")
		pasted := make(chan string, 1)
		go func() {
			for lines := bufio.NewScanner(s.cmd.InOrStdin()); lines.Scan(); {
				if strings.TrimSpace(lines.Text()) != "" {
					pasted <- lines.Text()
					return
				}
			}
		}()
		select {
		case end := <-returned:
			return end, nil
		case end := <-pasted:
			return end, nil
		case <-ctx.Done():
		case <-time.After(loginPatience):
		}
		return "", errors.New("the login was not finished, so nothing was saved")
	})
	if err == nil {
		s.say("Logged in to %s.", args[0])
	}
	return err
}

func (s *session) logout(args []string) error {
	had, err := s.kit.LogoutMCP(s.cmd.Context(), args[0])
	if err == nil && had {
		s.say("Removed what was stored for %s. To revoke its access too, use that service's own settings.", args[0])
	} else if err == nil {
		s.say("Nothing is stored for %s.", args[0])
	}
	return err
}
