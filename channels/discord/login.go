package discord

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/catchup"
	"github.com/ohmo-dev/ohmo/internal/network/backoff"
)

// Discord takes one login every 5 s, and resets the token after 1,000 in a day.
const (
	loginGap = 5 * time.Second
	// loginCost is the debt that a login adds, and that time pays off. Waits grow
	// until they match it, which makes about 480 logins a day.
	loginCost   = 3 * time.Minute
	quickLogins = 10
	// loginReserve is how many of the day's logins are left alone, by Discord's own count.
	loginReserve = 10

	// maxResumes is how many resumes in a row may fail before a login replaces them.
	maxResumes = 3
)

// logins is the note that spaces logins out, across restarts too.
type logins struct {
	Last time.Time     `json:"last"`
	Debt time.Duration `json:"debt"`
}

func (n logins) since() time.Duration { return max(time.Since(n.Last), 0) }

func (n logins) wait() time.Duration {
	return backoff.Delay(loginGap, 256*loginGap, 1+int(n.Debt/loginCost)-quickLogins) - n.since()
}

func (n logins) plusOne() logins {
	return logins{Last: time.Now(), Debt: max(n.Debt-n.since(), 0) + loginCost}
}

// gatewayAddress asks where to connect, and whether a login is allowed.
func (l *listener) gatewayAddress(ctx context.Context, login bool) (string, error) {
	var gateway struct {
		URL   string `json:"url"`
		Limit *struct {
			Remaining   int   `json:"remaining"`
			ResetMillis int64 `json:"reset_after"`
		} `json:"session_start_limit"`
	}
	if err := l.api.get(ctx, "/gateway/bot", &gateway); err != nil {
		return "", err
	}
	if limit := gateway.Limit; login && limit != nil && limit.Remaining <= loginReserve {
		return "", &channels.SendError{
			RetryAfter: time.Duration(limit.ResetMillis) * time.Millisecond,
			Err:        errors.New("this bot has nearly used up its 1,000 logins a day, so ohmo waits for Discord to reset them; stop any other program that uses its token"),
		}
	}
	return cmp.Or(l.gatewayURL, gateway.URL), nil
}

// login starts a new session. Like resume, it may return a socket with an error.
func (l *listener) login(ctx context.Context) (*socket, error) {
	earlier, _, err := catchup.Load[logins](ctx, l.receiver, loginsNote)
	if err != nil {
		return nil, notesError(err)
	}
	wait := earlier.wait()
	if wait > loginGap && !l.failed {
		l.receiver.Health(fmt.Errorf("waiting %v after many logins to Discord, which resets a token that logs in too often", wait.Round(time.Second)))
	}
	if err := backoff.Sleep(ctx, wait); err != nil {
		return nil, err
	}
	address, err := l.gatewayAddress(ctx, true)
	if err != nil {
		return nil, err
	}
	s, err := l.api.dial(ctx, address)
	if err != nil {
		return nil, err
	}
	// A login that cannot be counted is not made.
	if err := catchup.Save(ctx, l.receiver, loginsNote, earlier.plusOne()); err != nil {
		return s, notesError(err)
	}
	l.resumes = 0
	l.taken.Store(0)
	return s, s.write(ctx, opIdentify, struct {
		Token      string            `json:"token"`
		Intents    int               `json:"intents"`
		Properties map[string]string `json:"properties"`
	}{l.api.token, l.intents, map[string]string{"os": runtime.GOOS, "browser": "ohmo", "device": "ohmo"}})
}

// resume asks for the events after the last one taken. Failing to connect does
// not count against the session, which may well outlast a lost network.
func (l *listener) resume(ctx context.Context) (*socket, error) {
	s, err := l.api.dial(ctx, l.at.ResumeURL)
	if err != nil {
		// The session's own host may be gone for good.
		address, err := l.gatewayAddress(ctx, false)
		if err != nil {
			return nil, err
		}
		if s, err = l.api.dial(ctx, address); err != nil {
			return nil, err
		}
	}
	l.resumes++
	return s, s.write(ctx, opResume, struct {
		Token   string `json:"token"`
		Session string `json:"session_id"`
		Seq     int64  `json:"seq"`
	}{l.api.token, l.at.Session, l.taken.Load()})
}
