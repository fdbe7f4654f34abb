package commands

import (
	"os"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// createGroup serves "/group NAME [FOLDER]". It runs as a call in a turn, so that
// it happens at most once and does not hold up the channel.
func (o *Request) createGroup(request string) error {
	in := o.message.In
	if _, ok := o.Outbox.Channels[in.Channel].(channels.GroupCreator); !ok || o.message.Group {
		return o.Reply(o.T("The owner can use /group in a private chat on Feishu."))
	}
	group := agents.NewGroup{Channel: in.Channel, User: o.message.From.ID, Name: request}
	for _, start := range []string{" ~", " /"} {
		if i := strings.Index(" "+request, start); i >= 0 && group.Dir == "" {
			group.Name = strings.TrimSpace(request[:i])
			group.Dir, _ = people.Folder(request[i:])
		}
	}
	if group.Name == "" {
		return o.Reply(o.T("Give the group a name and, if you like, a folder to work in: `/group Tally ~/code/tally`."))
	}
	if info, err := os.Stat(group.Dir); group.Dir != "" && (err != nil || !info.IsDir()) {
		return o.Reply(o.T("%s is not a folder.", md.Code(group.Dir)))
	}
	return callDirectly(o, agents.GroupTool, group)
}
