package commands

import (
	"os"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/outbox"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/internal/commands/common"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/platforms"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

func groupCommands(out *outbox.Outbox) Group {
	create := func(r *Request) (string, error) { return createGroup(r, out.Channels[r.Message.In.Channel]) }
	return func(l lang.Lang) []Handler {
		return []Handler{
			slash.Handle(create, slash.Command{Name: "group", Usage: "NAME [FOLDER]", Description: l.T("Create a %s group that works in a folder (owner)", platforms.GroupCreators(l)), Who: slash.Owner}),
		}
	}
}

// createGroup serves "/group NAME [FOLDER]". It runs as a call in a turn, so that
// it happens at most once and does not hold up the channel.
func createGroup(r *Request, channel channels.Channel) (string, error) {
	in, request := r.Message.In, r.Args
	if _, ok := channel.(channels.GroupCreator); !ok || r.Message.Group {
		return r.T("The owner can use /group in a private chat on %s.", platforms.GroupCreators(r.Lang)), nil
	}
	group := agents.NewGroup{Channel: in.Channel, User: r.Message.From.ID, Name: request}
	for _, start := range []string{" ~", " /"} {
		if i := strings.Index(" "+request, start); i >= 0 && group.Dir == "" {
			group.Name = strings.TrimSpace(request[:i])
			group.Dir, _ = people.Folder(request[i:])
		}
	}
	if group.Name == "" {
		return r.T("Give the group a name and, if you like, a folder to work in: `/group Tally ~/code/tally`."), nil
	}
	if info, err := os.Stat(group.Dir); group.Dir != "" && (err != nil || !info.IsDir()) {
		return "", slash.Refusal(r.T("%s is not a folder.", md.Code(group.Dir)))
	}
	return "", r.Queue(common.ToolCall(agents.GroupTool, group))
}
