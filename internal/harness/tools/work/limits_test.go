package work

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/harness/tool"
)

func TestAJobMayReachEachLimitAndNotPassIt(t *testing.T) {
	for over := range 2 {
		text, sooner := strings.Repeat("a", 16_000+over), time.Duration(over)*time.Second
		for want, job := range map[string]Job{
			"up to 16000 bytes": {Kind: ShellWork, Text: text},
			"take 16000 bytes":  {Kind: AgentWork, Watch: &Watch{Command: text}},
			"once a minute":     {Kind: AgentWork, When: When{Every: time.Minute - sooner}},
			"every 10 seconds":  {Kind: ShellWork, When: When{Every: 10*time.Second - sooner}},
		} {
			job.Name = "a"
			if err := job.Check(); over == 0 && err != nil || over == 1 && !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%d over %q gave %v", over, want, err)
			}
		}
	}
}

// unlisted fails a call whose arguments have been accepted.
type unlisted struct{ Tasks }

func (unlisted) List(context.Context) ([]Task, error) { return nil, errors.New("accepted") }

func TestEnterDoesNotCountTowardsWhatIsTyped(t *testing.T) {
	for bytes, want := range map[int]string{4000: "accepted", 4001: "to 4000 bytes"} {
		_, err := taskTools{tasks: unlisted{}}.prepareInput(t.Context(), tool.Env{}, inputArgs{ID: "t1", Text: strings.Repeat("a", bytes)})
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%d bytes gave %v", bytes, err)
		}
	}
}
