package outbox

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/ohmo-dev/ohmo/internal/network/backoff"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

const (
	maxBackoff = 15 * time.Second
	// stuckAfter is the number of failures at which the chat is told of a delay.
	stuckAfter = 4
	// After that it is tried so many times or, if each try is slow, for so long.
	maxStuckTries = 22
	maxStuck      = 5 * time.Minute
	// maxCrashes is how many gateways may die while sending one message.
	maxCrashes = 5
	// tidyFor is how long the removal or the amendment of an earlier message is worth trying.
	tidyFor = 24 * time.Hour
)

var errCrashes = &channels.SendError{Permanent: true, Err: errors.New("the gateway kept crashing while it was sending this")}

// outcome is what a send queue does after a try.
type outcome struct {
	wait          time.Duration
	moveAside     bool
	channelIsDown bool
}

// judge notes a try's result in d. While a whole app is down, messages wait in order and without
// limit. A message is passed and given up only if it fails in a chat that takes other messages.
func (s *sender) judge(ctx context.Context, d *store.Delivery, sendErr error) outcome {
	channel := d.Message.To.Channel
	if sendErr == nil {
		s.Metrics.Sends.WithLabelValues(channel, "sent").Inc()
		if d.Failures = 0; d.Trouble == nil || len(d.Trouble.Refused) == 0 {
			d.LastError = ""
		}
		settleRefusedParts(d)
		return outcome{}
	}
	d.Failures++
	d.LastError = s.Secrets.Remove(sendErr.Error())
	failure, _ := errors.AsType[*channels.SendError](sendErr)
	failure = cmp.Or(failure, &channels.SendError{})
	if failure.Permanent || failure.RetryAfter == 0 && s.exhausted(d) {
		s.Metrics.Sends.WithLabelValues(channel, "failed").Inc()
		s.Log.Error("a message cannot be delivered", "channel", channel, "delivery", d.ID, "error", sendErr)
		giveUp(d, sendErr)
		return outcome{}
	}
	result := outcome{wait: max(backoff.Delay(s.FirstRetry, min(16*s.FirstRetry, maxBackoff), d.Failures), failure.RetryAfter)}
	if failure.RetryAfter == 0 {
		result.moveAside = !d.Aside() && (d.Warned() || d.Message.FileName() != "" || tidies(d.Message) && d.Failures >= stuckAfter)
		// The app may only just have come back, so a message has one more try in its place after the warning.
		slowFile := d.Message.FileName() != "" && s.DB.Now().Sub(time.UnixMilli(d.CreatedAt)) > time.Minute
		if !d.Warned() && !tidies(d.Message) && (d.Failures >= stuckAfter || slowFile) && s.warn(ctx, d) {
			d.Failures, result.wait = 1, s.FirstRetry
		}
	}
	s.Metrics.Sends.WithLabelValues(channel, "retried").Inc()
	s.Log.Warn("a send failed; trying again", "channel", channel, "delivery", d.ID, "in", result.wait, "error", sendErr)
	return result
}

// tidies reports whether a message only changes how an earlier message is shown.
func tidies(l store.OutboxMessage) bool { return l.Deletes != "" || l.Amends != 0 || l.Call != nil }

func (s *sender) exhausted(d *store.Delivery) bool {
	if tidies(d.Message) {
		return d.Failures >= stuckAfter && s.DB.Now().Sub(time.UnixMilli(d.CreatedAt)) > tidyFor
	}
	return d.Warned() && (d.Failures > maxStuckTries || d.Failures > 1 && s.DB.Now().Sub(d.Trouble.WarnedAt) > maxStuck)
}

// giveUp ends a message or, if the app refused one part of a plain text, goes on with the next part.
func giveUp(d *store.Delivery, cause error) {
	refusal, ok := errors.AsType[*partRefusal](cause)
	if !ok || len(d.Message.Buttons) > 0 || d.Message.Leads {
		if d.State = store.Undeliverable; d.Trouble != nil {
			d.Unsent, d.Trouble.Refused = append(d.Trouble.Refused, d.Unsent...), nil
		}
		return
	}
	d.Troubles().Refused = append(d.Troubles().Refused, refusal.parts[0])
	if d.Unsent, d.PartsSent = refusal.parts[1:], d.PartsSent+1; len(d.Unsent) == 0 {
		settleRefusedParts(d)
	}
}

// settleRefusedParts fails a message that has nothing left but refused parts, which the owner can then have sent again.
func settleRefusedParts(d *store.Delivery) {
	if len(d.Unsent) == 0 && d.Trouble != nil && len(d.Trouble.Refused) > 0 {
		d.State, d.Unsent, d.Trouble.Refused = store.Undeliverable, d.Trouble.Refused, nil
	}
}
