package openclaw

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/ohmo-dev/ohmo/internal/files/envfile"
)

// id is a sender's, written as a string or a number.
type id string

// UnmarshalJSON implements [json.Unmarshaler].
func (i *id) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, (*string)(i))
	}
	number, err := strconv.ParseFloat(string(data), 64)
	if err != nil || number >= 1<<53 {
		return errors.New("an id must be a string, or a number short enough to be exact")
	}
	*i = id(strconv.FormatFloat(number, 'f', -1, 64))
	return nil
}

// secret is a value, "${NAME}", or a reference to where OpenClaw gets it. Only a variable's can be followed.
type secret string

// UnmarshalJSON implements [json.Unmarshaler].
func (s *secret) UnmarshalJSON(data []byte) error {
	var reference struct{ Source, ID string }
	if json.Unmarshal(data, &reference) != nil {
		return json.Unmarshal(data, (*string)(s))
	}
	if *s = ""; reference.Source == "env" {
		*s = secret("${" + reference.ID + "}")
	}
	return nil
}

type channelJSON struct {
	Enabled    *bool  `json:"enabled"`
	BotToken   secret `json:"botToken"`
	AppToken   secret `json:"appToken"`
	Token      secret `json:"token"`
	AppID      secret `json:"appId"`
	AppSecret  secret `json:"appSecret"`
	UserID     secret `json:"userId"`
	Password   secret `json:"password"`
	Homeserver secret `json:"homeserver"`
	Domain     string `json:"domain"`
	Proxy      string `json:"proxy"`
	DMPolicy   string `json:"dmPolicy"`
	AllowFrom  []id   `json:"allowFrom"`
	DM         struct {
		Policy    string `json:"policy"`
		AllowFrom []id   `json:"allowFrom"`
	} `json:"dm"`
	DefaultAccount string                     `json:"defaultAccount"`
	Accounts       map[string]json.RawMessage `json:"accounts"`
}

// credentials returns the values that an app needs by ohmo's keys, or nil for an app that ohmo lacks.
func (c channelJSON) credentials(app string) map[string]secret {
	return map[string]map[string]secret{
		"telegram": {"token": cmp.Or(c.BotToken, "${TELEGRAM_BOT_TOKEN}")},
		"discord":  {"token": cmp.Or(c.Token, "${DISCORD_BOT_TOKEN}")},
		"slack":    {"bot_token": cmp.Or(c.BotToken, "${SLACK_BOT_TOKEN}"), "app_token": cmp.Or(c.AppToken, "${SLACK_APP_TOKEN}")},
		"feishu":   {"app_id": c.AppID, "app_secret": c.AppSecret},
		"matrix":   {"user_id": c.UserID, "password": c.Password, "api_base_url": c.Homeserver},
	}[app]
}

// Channel is a chat app's settings, by the keys under its name in channel_configs.
type Channel struct {
	Name     string
	Settings map[string]string
	// Senders are the ids of those who may write to it.
	Senders []string
}

var (
	variable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{\w+\}`) })
	idPrefix = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^((telegram|tg|discord|slack|feishu|matrix|user):)+`)
	})
)

// Channels returns the apps that can be brought over, and adds the others to Left.
func (h *Home) Channels() (all []Channel) {
	variables, _ := envfile.Read(h.path(".env")) // A line that cannot be read shows as a missing value.
	expand := func(s secret) string {
		return variable().ReplaceAllStringFunc(string(s), func(name string) string {
			name = strings.Trim(name, "${}")
			return cmp.Or(variables[name], h.config.Env.Vars[name], os.Getenv(name))
		})
	}
	for _, name := range h.apps() {
		if (channelJSON{}).credentials(name) == nil {
			h.leave("the channel %s, which ohmo does not have", name)
		} else if channel, err := h.channel(name, expand); err != nil {
			h.leave("the channel %s: %v; set it up with `ohmo config`", name, err)
		} else {
			all = append(all, channel)
		}
	}
	return all
}

func (h *Home) channel(name string, expand func(secret) string) (Channel, error) {
	var c channelJSON
	err := json.Unmarshal(h.config.Channels[name], &c)
	account, accounts := cmp.Or(c.DefaultAccount, "default"), slices.Sorted(maps.Keys(c.Accounts))
	if c.Accounts[account] == nil && len(accounts) > 0 && c.BotToken+c.Token+c.AppID+c.UserID == "" {
		account = accounts[0]
	}
	for _, other := range accounts {
		if other != account {
			h.leave("the %s account %s, since a workspace has one bot in each app", name, other)
		}
	}
	// An account's own settings go over those of its channel.
	if own := c.Accounts[account]; own != nil {
		err = cmp.Or(err, json.Unmarshal(own, &c))
	}
	channel := Channel{Name: name, Settings: map[string]string{}}
	credentials := c.credentials(name)
	for _, key := range slices.Sorted(maps.Keys(credentials)) {
		if channel.Settings[key] = expand(credentials[key]); channel.Settings[key] == "" {
			err = cmp.Or(err, errors.New("its "+key+" is not in the configuration or in .env"))
		}
	}
	if c.Enabled != nil && !*c.Enabled {
		channel.Settings["enabled"] = "false"
	}
	if name == "feishu" && c.Domain == "lark" {
		channel.Settings["domain"] = c.Domain
	}
	if c.Proxy != "" {
		channel.Settings["proxy"] = c.Proxy
	}
	switch cmp.Or(c.DMPolicy, c.DM.Policy, "pairing") {
	case "pairing", "open":
		channel.Settings["dm_policy"] = "pairing"
	case "disabled":
		h.leave("the senders on %s, since its private chats were turned off", name)
		return channel, err
	}
	channel.Senders = h.senders(name, account, slices.Concat(c.AllowFrom, c.DM.AllowFrom))
	return channel, err
}

func (h *Home) senders(app, account string, listed []id) (senders []string) {
	files := []string{app + "-" + account + "-allowFrom.json", app + "-allowFrom.json"}
	for _, name := range files {
		var paired struct {
			AllowFrom []id `json:"allowFrom"`
		}
		if _, err := readJSON5(h.path("credentials", name), &paired); err != nil {
			h.leave("%v", err)
		}
		listed = append(listed, paired.AllowFrom...)
	}
	for _, entry := range append(listed, h.state.paired[[2]string{app, account}]...) {
		switch sender := idPrefix().ReplaceAllString(strings.TrimSpace(string(entry)), ""); {
		case sender == "*" || strings.HasPrefix(sender, "accessGroup:"):
			h.leave("%q among the senders on %s: you are asked to admit each newcomer instead", sender, app)
		case sender != "" && !slices.Contains(senders, sender):
			senders = append(senders, sender)
		}
	}
	return senders
}

// Owner returns the first account on some channels that OpenClaw names as its owner's, or "". If it names none,
// that is the only sender of the only app: with more apps, one's only sender may as well be a friend.
func (h *Home) Owner(on []Channel) string {
	for _, entry := range h.config.Commands.Owners {
		app, _, _ := strings.Cut(strings.ToLower(string(entry)), ":")
		sender := idPrefix().ReplaceAllString(string(entry), "")
		for _, c := range on {
			// An id without its app's name counts where it is admitted.
			if sender != "*" && (app == c.Name || (channelJSON{}).credentials(app) == nil && slices.Contains(c.Senders, sender)) {
				return c.Name + ":" + sender
			}
		}
	}
	if len(h.config.Commands.Owners) > 0 || len(h.apps()) != 1 || len(on) != 1 || len(on[0].Senders) != 1 {
		return ""
	}
	return on[0].Name + ":" + on[0].Senders[0]
}

// apps returns the names of those that are configured.
func (h *Home) apps() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(h.config.Channels)), func(name string) bool {
		return slices.Contains([]string{"defaults", "modelByChannel", "$include"}, name)
	})
}
