package feishu

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Scopes is what the bot needs, in the form that the developer console's bulk
// import of scopes takes.
const Scopes = `{
  "scopes": {
    "tenant": [
      "cardkit:card:write",
      "im:chat:create",
      "im:chat:read",
      "im:message.group_at_msg:readonly",
      "im:message.group_msg",
      "im:message.p2p_msg:readonly",
      "im:message.reactions:write_only",
      "im:message:readonly",
      "im:message:send_as_bot",
      "im:message:update",
      "im:resource"
    ],
    "user": []
  }
}`

func neededScopes() []string {
	var needed struct{ Scopes struct{ Tenant []string } }
	_ = json.Unmarshal([]byte(Scopes), &needed) // It is a constant.
	return needed.Scopes.Tenant
}

// widerScopes lists the scopes that serve in place of one of ours.
var widerScopes = map[string][]string{
	"im:chat:create":                   {"im:chat"},
	"im:chat:read":                     {"im:chat", "im:chat:readonly"},
	"im:message.group_at_msg:readonly": {"im:message.group_at_msg", "im:message.group_msg"},
	"im:message.p2p_msg:readonly":      {"im:message.p2p_msg"},
	"im:message.reactions:write_only":  {"im:message"},
	"im:message:readonly":              {"im:message"},
	"im:message:send_as_bot":           {"im:message"},
	"im:message:update":                {"im:message", "im:message:send_as_bot"},
}

// Check implements [channels.Checker].
func (c *Channel) Check(ctx context.Context) (string, error) {
	bot, err := c.botInfo(ctx)
	if err != nil {
		return "", err
	}
	if err := c.probeQuota(ctx); err != nil {
		return bot.Name, err
	}
	missing, err := c.missingScopes(ctx)
	if err != nil {
		c.log.Debug("Feishu did not list the app's scopes", "error", err)
	}
	if len(missing) > 0 {
		return bot.Name, fmt.Errorf("the Feishu app lacks these scopes: %s; add them under Permissions & Scopes and publish a new version", strings.Join(missing, ", "))
	}
	return bot.Name, nil
}

func (c *Channel) missingScopes(ctx context.Context) ([]string, error) {
	var answer struct {
		Data struct {
			Scopes []struct {
				Name   string `json:"scope_name"`
				Type   string `json:"scope_type"`
				Status int    `json:"grant_status"`
			}
		}
	}
	if err := c.api.get(ctx, "/open-apis/application/v6/scopes", &answer); err != nil {
		return nil, err
	}
	missing := neededScopes()
	for _, held := range answer.Data.Scopes {
		if held.Status == 1 && held.Type != "user" {
			missing = slices.DeleteFunc(missing, func(scope string) bool {
				return scope == held.Name || slices.Contains(widerScopes[scope], held.Name)
			})
		}
	}
	return missing, nil
}

type botInfo struct {
	Name   string `json:"app_name"`
	OpenID string `json:"open_id"`
}

func (c *Channel) botInfo(ctx context.Context) (botInfo, error) {
	const codeNoBot = 11205
	var answer struct{ Bot botInfo }
	err := c.api.get(ctx, "/open-apis/bot/v3/info", &answer)
	if hasCode(err, codeNoBot) || err == nil && answer.Bot.OpenID == "" {
		err = errors.New("the Feishu app has no bot; add one under Add Features in the developer console and publish a version")
	}
	return answer.Bot, err
}
