package mail

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestAMailMayReachEachLimitAndNotPassIt(t *testing.T) {
	for want, try := range map[string]func(o *outgoing, over int) error{
		"100 recipients": func(o *outgoing, over int) (err error) {
			var list string
			for i := range 100 + over {
				list += fmt.Sprintf("p%d@work.example,", i)
			}
			if o.to, err = parseAddresses("to", list); err != nil {
				return err
			}
			return o.check()
		},
		"200 KB of text": func(o *outgoing, over int) error {
			o.body = strings.Repeat("a", 200<<10+over)
			return o.check()
		},
		"25 MB together": func(o *outgoing, over int) error {
			o.files = []file{{data: make([]byte, 24<<20)}}
			return o.attach("a", "a", bytes.NewReader(make([]byte, 1<<20+over)))
		},
		"up to 50": func(_ *outgoing, over int) error {
			_, err := newQuery(args{Limit: 50 + over}, time.UTC)
			return err
		},
	} {
		if at, past := try(&outgoing{}, 0), try(&outgoing{}, 1); at != nil || !strings.Contains(fmt.Sprint(past), want) {
			t.Errorf("%s: at the limit %v, and past it %v", want, at, past)
		}
	}
}
