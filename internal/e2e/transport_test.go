//go:build unix

package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

func TestTelegramCallsTheGatewaysWebhook(t *testing.T) {
	onBoth(t, func(w *world) {
		w.write(".ohmo/gateway.json", `{"owner": ["telegram:1001"],
			"channel_configs": {"telegram": {"webhook_url": "https://bot.example.test/channels/telegram"}}}`)
		w.model.Queue(modeltest.Say("By webhook."))
		g := w.start()
		w.tg.WaitCall(telegramtest.Match{Method: "setWebhook"})
		w.waitRoute("/readyz", http.StatusOK, "")
		hook := w.address() + "/channels/telegram"

		client := loopback.Client()
		defer client.CloseIdleConnections()
		unsigned, err := client.Post(hook, "application/json", strings.NewReader(`{"update_id": 1}`))
		w.must(err)
		defer unsigned.Body.Close()
		equal(w, "the status without the secret", unsigned.StatusCode, http.StatusUnauthorized)

		hold := w.tg.On(telegramtest.Match{Method: "sendMessage"}).Hang()
		w.tg.Say(owner, "hello")
		equal(w, "the status", w.tg.CallWebhook(hook), http.StatusOK)
		hold.Wait()
		g.kill()
		hold.Clear()
		w.start()
		w.tg.WaitFor(owner, "By webhook.")
		equal(w, "polls", len(w.tg.Calls("getUpdates")), 0)
	})
}

func TestABrokenChannelHoldsUpNoOther(t *testing.T) {
	w := onSQLite(t)
	chats := w.onChannels("discord", "slack")
	discord, slack := chats[0], chats[1]
	defer slack.Disconnect()()
	w.env = append(w.env, "TELEGRAM_BOT_TOKEN=1:revoked-token", "TELEGRAM_API_BASE_URL="+w.tg.URL)
	discord.up()
	discord.exchange(discord.dm, "hello")
	w.eventually("status to name the token", func() bool {
		out, _ := w.ohmo("gateway", "status")
		return strings.Contains(out, "rejected")
	})
}
