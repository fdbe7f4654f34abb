package session

import (
	"context"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/harness/vault"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// askForSecret shows the command itself, so that the model cannot change its hosts on the way.
func (t *thread) askForSecret(_ context.Context, name string, hosts []string) (string, error) {
	t.s.note("The agent needs the secret " + md.Code(name) + ", which will be sent only to " + md.Code(strings.Join(hosts, ", ")) +
		". Do not type it here. Run this in another terminal, and then say so:\n\n" + md.Block("sh", vault.Command("oh", name, hosts)))
	return "The user has been shown the command that stores it. End your turn; they will tell you when it is done.", nil
}
