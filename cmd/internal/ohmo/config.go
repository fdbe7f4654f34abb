package ohmo

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ohmo-dev/ohmo/cmd/internal/cli/cmdline"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/platforms"
	"github.com/ohmo-dev/ohmo/internal/text/suggest"
)

func (a *app) configCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Set up a model and a chat, or get and set single keys",
		RunE: func(cmd *cobra.Command, _ []string) error {
			w, err := a.initialised()
			if err != nil {
				return err
			}
			return a.runWizard(cmd, w)
		},
	}
	channelKey := "channel_configs." + platforms.BuiltIn[0].Name
	cmd.AddCommand(&cobra.Command{
		Use:               "get KEY",
		Short:             "Print what gateway.json or settings.json holds for a key, with secrets masked",
		Example:           "  ohmo config get " + channelKey,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeKey,
		RunE:              func(cmd *cobra.Command, args []string) error { return explainKey(a.get(cmd, args[0])) },
	}, &cobra.Command{
		Use:   "set KEY VALUE",
		Short: "Change one key of gateway.json or settings.json",
		Long:  "Change one key of gateway.json or settings.json.\n\nThe value null unsets the key, and - reads the value from standard input.",
		Example: `  ohmo config set busy_mode queue
  ohmo config set ` + channelKey + `.allow_from 1001,@sam
  ohmo config set ` + channelKey + `.token '${CHAT_TOKEN}'
  ohmo config set permission.denied_commands '["git push*", "sudo *"]'`,
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: completeKey,
		RunE:              func(cmd *cobra.Command, args []string) error { return explainKey(a.set(cmd, args[0], args[1])) },
	})
	return cmd
}

func (a *app) get(cmd *cobra.Command, key string) error {
	w, _, err := a.locate()
	if err != nil {
		return err
	}
	value, err := w.Get(key)
	if isUnknownKey(err) {
		var store settings.Store
		if store, err = settings.StoreFor(w.Dir); err == nil {
			value, err = store.Get(key)
		}
	}
	if value != "" {
		fmt.Fprintln(cmd.OutOrStdout(), value)
	}
	return err
}

func (a *app) set(cmd *cobra.Command, key, value string) error {
	value, err := cmdline.Value(value, cmd.InOrStdin())
	if err != nil {
		return err
	}
	w, err := a.initialised()
	if err != nil {
		return err
	}
	change, before := map[string]string{key: value}, configWarnings(w)
	err = w.Set(change)
	// The gateway rereads settings.json between turns, and gateway.json only as it starts.
	needsRestart := err == nil
	if isUnknownKey(err) {
		var store settings.Store
		if store, err = settings.StoreFor(w.Dir); err == nil {
			err = store.Set(change)
		}
	}
	if err != nil {
		return err
	}
	for _, remark := range configWarnings(w) {
		if !slices.Contains(before, remark) {
			fmt.Fprintln(cmd.ErrOrStderr(), "Saved, but note:", remark)
		}
	}
	if needsRestart && a.gateway.Running(cmd.Context()) {
		fmt.Fprintln(cmd.ErrOrStderr(), "Run `ohmo gateway restart` to apply this.")
	}
	return nil
}

// configWarnings lists problems that come from a combination of values, which checking one key cannot find.
func configWarnings(w config.Workspace) []string {
	var all []string
	profile := ""
	if config, err := w.Config(); err != nil {
		all = append(all, err.Error())
	} else {
		all, profile = config.Warnings(), config.ProviderProfile
	}
	s, err := settings.LoadFor(w.Dir)
	if err != nil {
		return append(all, err.Error())
	}
	if _, err := s.Endpoint(profile); err != nil {
		all = append(all, err.Error())
	}
	return append(all, s.Warnings()...)
}

func isUnknownKey(err error) bool { return errors.As(err, new(jsonfile.UnknownKeyError)) }

func allKeys() []string { return slices.Concat(config.ConfigKeys(), settings.Keys()) }

func explainKey(err error) error { return cmdline.ExplainKey(err, allKeys(), nearestKey) }

// nearestKey forgives a slip, and a key given without its first parts.
func nearestKey(typed string, keys []string) (string, bool) {
	keys = slices.Clone(keys)
	if parts := strings.Split(typed, "."); len(parts) > 2 {
		for i, key := range keys {
			keys[i] = strings.Replace(key, "NAME", strings.Join(parts[1:len(parts)-1], "."), 1)
		}
	}
	var endings []string
	whole := map[string]string{}
	for _, key := range keys {
		for ending, more := key, true; more; _, ending, more = strings.Cut(ending, ".") {
			if whole[ending] == "" {
				endings, whole[ending] = append(endings, ending), key
			}
		}
	}
	ending, ok := suggest.Nearest(typed, endings)
	return whole[ending], ok
}

func completeKey(_ *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	keys := slices.DeleteFunc(allKeys(), func(key string) bool { return len(args) > 0 || !strings.HasPrefix(key, prefix) })
	return keys, cobra.ShellCompDirectiveNoFileComp
}
