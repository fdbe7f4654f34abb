// Package profiles is the provider command.
package profiles

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/ohmo-dev/ohmo/cmd/internal/cli/auth"
	"github.com/ohmo-dev/ohmo/cmd/internal/cli/cmdline"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/md"
	"github.com/ohmo-dev/ohmo/internal/text/suggest"
)

// fields are the flags of add and edit, with the keys that they set.
var fields = []struct{ flag, key, usage string }{
	{"label", "label", "a `name` for people"},
	{"provider", "provider", "the `vendor`"},
	{"api-format", "api_format", "the wire `format`: openai, responses, anthropic or copilot"},
	{"auth-source", "auth_source", "the `source` of its key, such as openai_api_key, or none"},
	{"model", "default_model", "the model's `name`"},
	{"base-url", "base_url", "the service's `address`"},
	{"credential-slot", "credential_slot", "the `name` under which its key is stored"},
	{"context-window-tokens", "context_window_tokens", "the size of the model's window, in `tokens`"},
	{"auto-compact-threshold-tokens", "auto_compact_threshold_tokens", "the `tokens` from which history is shortened"},
}

// session is one run of a command.
type session struct {
	*cobra.Command
	settings *settings.Settings
	pin      *auth.Pin
	// pinned is the program's own choice of profile, if it has one.
	pinned string
}

// New returns the command. pin is as for [auth.New].
func New(pin *auth.Pin) *cobra.Command {
	root := &cobra.Command{Use: "provider", Short: "List, add, change and choose the model profiles"}
	add := func(use, short string, args int, run func(session, string) error) *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(args), RunE: func(cmd *cobra.Command, args []string) error {
			loaded, err := pin.Settings()
			s := session{Command: cmd, pin: pin, settings: loaded}
			if err == nil && pin != nil {
				s.pinned, err = pin.Get()
			}
			if err != nil {
				return err
			}
			return run(s, strings.Join(args, ""))
		}}
		root.AddCommand(cmd)
		return cmd
	}
	add("list", "List the profiles, with a star on the one in use", 0, session.list)
	add("use NAME", "Use a profile", 1, session.use)
	add("remove NAME", "Remove a profile of your own, and its key", 1, session.remove)
	create := add("add NAME", "Add a profile", 1, session.add)
	for _, cmd := range []*cobra.Command{create, add("edit NAME", "Change a profile", 1, session.edit)} {
		for _, f := range fields {
			cmd.Flags().String(f.flag, "", f.usage)
		}
		cmd.Flags().String("api-key", "", "its `key`; - reads it from standard input")
		cmd.Flags().StringArray("allowed-model", nil, "a `model` for /model to offer; repeat it for more")
	}
	_ = create.MarkFlagRequired("model") // It exists.
	return root
}

// Find returns a profile by its name, in any case.
func Find(s *settings.Settings, name string) (settings.Profile, error) {
	var names []string
	for _, p := range s.Profiles() {
		if names = append(names, p.Name); strings.EqualFold(p.Name, name) {
			return p, nil
		}
	}
	return settings.Profile{}, fmt.Errorf("there is no profile %q; %s", name, suggest.OrList(name, names))
}

func (s session) say(format string, args ...any) error {
	_, err := fmt.Fprintf(s.OutOrStdout(), format+"\n", args...)
	return err
}

func (s session) list(string) error {
	current, _ := s.settings.Endpoint(s.pinned) // None may be usable yet.
	table := tabwriter.NewWriter(s.OutOrStdout(), 0, 0, 2, ' ', 0)
	for _, p := range s.settings.Profiles() {
		mark, state := " ", "ready"
		if p.Name == current.Profile {
			mark = "*"
		}
		if e, err := s.settings.Named(p.Name, ""); err != nil || e.Login != "" && !e.Ready() {
			state = "not set up"
		}
		fmt.Fprintf(table, "%s %s\t%s\t%s\t%s\n", mark, md.Visible(p.Name), md.Visible(p.Label), md.Visible(p.Model), state)
	}
	return table.Flush()
}

func (s session) use(name string) error {
	p, err := Find(s.settings, name)
	if err == nil {
		err = s.settings.Store().Set(map[string]string{"active_profile": p.Name})
	}
	if err == nil && s.pinned != "" && s.pinned != p.Name {
		err = s.pin.Set(s.Command, p.Name)
	}
	if err != nil {
		return err
	}
	if e, err := s.settings.Named(p.Name, ""); err != nil || e.Login != "" && !e.Ready() {
		return s.say("The profile is now %s, which is not set up: run `%s auth login %[1]s`.", p.Name, s.Root().Name())
	}
	return s.say("The profile is now %s, with the model %s.", p.Name, p.Model)
}

func (s session) remove(name string) error {
	p, err := Find(s.settings, name)
	if err == nil && strings.EqualFold(p.Name, s.pinned) {
		err = fmt.Errorf("the profile %s is in use; switch to another first", p.Name)
	}
	if err == nil {
		err = s.settings.RemoveProfile(p.Name)
	}
	if err != nil {
		return err
	}
	return s.say("Removed the profile %s.", p.Name)
}

var plainName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]*$`) })

func (s session) add(name string) error {
	if _, err := Find(s.settings, name); err == nil {
		return fmt.Errorf("the profile %s exists; change it with `%s edit`", name, s.Parent().CommandPath())
	}
	if !plainName().MatchString(name) {
		return errors.New("a profile's name is one word of letters, digits and dashes")
	}
	// A slot of its own keeps another vendor's key from going to its address.
	return s.save(name, map[string]string{"label": name, "provider": name, "api_format": settings.ChatFormat, "auth_source": "api_key", "credential_slot": name})
}

func (s session) edit(name string) error {
	p, err := Find(s.settings, name)
	if err != nil {
		return err
	}
	values := map[string]string{}
	if s.Flags().Changed("model") {
		values["last_model"] = "null"
	}
	return s.save(p.Name, values)
}

func (s session) save(name string, values map[string]string) error {
	flags, store := s.Flags(), s.settings.Store()
	for _, f := range fields {
		if flags.Changed(f.flag) {
			values[f.key] = cmp.Or(flags.Lookup(f.flag).Value.String(), "null")
		}
	}
	if models, _ := flags.GetStringArray("allowed-model"); len(models) > 0 {
		encoded, _ := json.Marshal(models) // Strings always encode.
		values["allowed_models"] = string(encoded)
	}
	key := flags.Lookup("api-key").Value.String()
	if key == "-" {
		typed, err := cmdline.Input(s.InOrStdin())
		if key = strings.TrimSpace(typed); err != nil {
			return err
		}
	}
	if len(values) == 0 && key == "" {
		return errors.New("nothing to change; --help lists the flags")
	}
	dotted := map[string]string{}
	for field, value := range values {
		dotted["profiles."+name+"."+field] = value
	}
	err := store.Set(dotted)
	if err == nil && key != "" {
		if s.settings, err = store.Load(); err == nil {
			err = s.settings.StoreKey(name, key)
		}
	}
	if err != nil {
		return err
	}
	return s.say("Saved the profile %s.", name)
}
