package telegram

import (
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/channels/internal/pace"
)

func newLimits() *pace.Limits {
	return pace.New(pace.Rate{Gap: time.Second / 30, Burst: 30}, func(chat string) pace.Rate {
		if strings.HasPrefix(chat, "-") {
			// A burst and a minute's refill make the 20 that a group may get in a minute.
			return pace.Rate{Gap: 4 * time.Second, Burst: 5}
		}
		return pace.Rate{Gap: time.Second, Burst: 3}
	}).WithBudget(previewBudget)
}

// previewBudget keeps previews and typing signs to 16 a minute in a chat, which leaves
// room for an answer of three parts below Telegram's 20.
var previewBudget = pace.Budget{Rate: pace.Rate{Gap: 5 * time.Second, Burst: 4}, PerMinute: 16}
