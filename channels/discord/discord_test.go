package discord

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/discordtest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

func TestBadSettingsAreNamed(t *testing.T) {
	for words, config := range map[string]Config{
		"bot token":    {Token: "half a-secret"},
		"api_base_url": {Token: "a-secret", BaseURL: "discord.test"},
		"gateway_url":  {Token: "a-secret", GatewayURL: "https://discord.test"},
		"group_policy": {Token: "a-secret", GroupPolicy: "all"},
		"intents":      {Token: "a-secret", Intents: -1},
	} {
		if _, err := New(config); err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "a-secret") {
			t.Errorf("%s: %v", words, err)
		}
	}
}

func TestCheckNamesTheBotAndWhatItLacks(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.configure(func(c *Config) { c.Token, c.BaseURL = " Bot "+c.Token+"\n", c.BaseURL+"/api/v9/" })
		bot, err := f.Check(t.Context())
		must(t, err)
		same(t, "the bot", bot, "@ohmo")
		invite, err := f.InviteURL(t.Context())
		must(t, err)
		same(t, "the invitation", invite, "https://discord.com/oauth2/authorize?client_id="+discordtest.AppID+"&scope=bot+applications.commands&permissions=274878008320")

		f.discord.SetFaults(discordtest.Faults{NoContentIntent: true})
		f.configure(func(c *Config) { c.Intents = 1 << 1 })
		bot, err = f.Check(t.Context())
		if said := fmt.Sprint(err); bot != "@ohmo" || !strings.Contains(said, "Message Content") || !strings.Contains(said, "Server Members") || strings.Contains(said, "Presence") {
			t.Errorf("got %q and %v", bot, err)
		}

		f.configure(func(c *Config) { c.Token = "an.old.secret" })
		if _, err := f.Check(t.Context()); !errors.Is(err, channels.ErrCredentials) {
			t.Errorf("with an old token: %v", err)
		}
		f.wantSessions(0, 0)
	})
}

func TestTheMenuIsWrittenOnlyWhenItChanges(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		menu := []channels.Command{{Name: "new", Description: strings.Repeat("长", 200)}, {Name: "stop"}, {Name: "stop"}, {Name: "Not Valid"}}
		for range 2 {
			must(t, f.SetMenu(t.Context(), menu))
		}
		same(t, "the commands", f.discord.Stats().Commands, []string{"new", "stop"})
		same(t, "writes", f.discord.Stats().MenuWrites, 1)
		menu[1].Description = "Stop the turn"
		must(t, f.SetMenu(t.Context(), menu))
		same(t, "writes", f.discord.Stats().MenuWrites, 2)
		same(t, "offered where the bot cannot answer", f.discord.Stats().UserInstalls, false)
	})
}

// answering returns a channel whose every call gets one answer.
func answering(t *testing.T, status int, body string) *Channel {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	c, err := New(Config{Token: "a-secret", BaseURL: server.URL, HTTPClient: loopback.Client()})
	must(t, err)
	return c
}

func TestAProxysAnswerIsNoVerdict(t *testing.T) {
	for status, body := range map[int]string{200: "<html>Sign in", 403: "<html>Forbidden", 502: `{"message":"a-secret"}`} {
		_, err := answering(t, status, body).Send(t.Context(), channels.Outgoing{To: channels.Address{Chat: "1"}, Part: channels.Part{Markup: "hello"}})
		if advice(t, err).Permanent || strings.Contains(err.Error(), "a-secret") {
			t.Errorf("%d: %v", status, err)
		}
	}
}

func TestAGlobal429PausesEveryChat(t *testing.T) {
	c := answering(t, 429, `{"message":"Slow down","retry_after":3600,"global":true}`)
	for _, chat := range []string{"1", "2"} {
		_, err := c.Send(t.Context(), channels.Outgoing{To: channels.Address{Chat: chat}, Part: channels.Part{Markup: "hello"}})
		same(t, "a long pause", advice(t, err).RetryAfter > 30*time.Minute, true)
		same(t, "Discord was asked", strings.Contains(err.Error(), "Slow down"), chat == "1")
	}
}
