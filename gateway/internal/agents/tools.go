package agents

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
	"github.com/ohmo-dev/ohmo/internal/files/paths"
	"github.com/ohmo-dev/ohmo/internal/platforms"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// MaxFileBytes is the largest file that goes in or out.
const MaxFileBytes = 50 << 20

//go:embed send_file.md
var sendFileDoc string

type sendFileArgs struct {
	Path string `json:"path"`
}

// prepareSend counts as a read: the message is committed with the call's result,
// so it goes exactly once.
func prepareSend(ctx context.Context, env tool.Env, a sendFileArgs) (tool.Action, error) {
	path, err := env.Resolve(a.Path)
	if err != nil {
		return tool.Action{}, err
	}
	return tool.Action{
		Summary: lang.From(ctx).T("Sending %s", clip.Line(filepath.Base(path), 60)), ReadOnly: true,
		Run: func(context.Context) (string, error) {
			if err := env.Send(path); err != nil {
				return "", err
			}
			return "The file is on its way to the chat.", nil
		},
	}, nil
}

// spool copies a file, less any secrets, to where it waits for its message.
func (f *Factory) spool(path string) (string, error) {
	file, err := openToSend(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return f.Spool(filepath.Base(path), file)
}

// Spool stores content, less any secrets, as a file that waits for its message, and returns its path.
func (f *Factory) Spool(name string, content io.Reader) (string, error) {
	spooled := filepath.Join(f.workspace.Dir, "outbox", rand.Text(), name)
	if err := os.MkdirAll(filepath.Dir(spooled), 0o700); err != nil {
		return "", err
	}
	return spooled, atomicfile.Stream(spooled, func(to io.Writer) error { return f.secrets.Copy(to, content) })
}

func openToSend(path string) (*os.File, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file; pack a folder into an archive first", path)
	case info.Size() == 0:
		return nil, errors.New("the file is empty, and chats take no empty files")
	case info.Size() > MaxFileBytes:
		return nil, fmt.Errorf("the file has %d MB, and the limit is %d MB", (info.Size()+1<<20-1)>>20, MaxFileBytes>>20)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if _, err := paths.Pin(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// GroupTool is the hidden tool behind /group.
const GroupTool = platforms.GroupTool

// NewGroup is the arguments of [GroupTool].
type NewGroup struct {
	Channel string `json:"channel"`
	User    string `json:"user"`
	Name    string `json:"name"`
	Dir     string `json:"cwd,omitempty"`
}

func (f *Factory) prepareGroup(ctx context.Context, _ tool.Env, g NewGroup) (tool.Action, error) {
	creator, ok := f.channels[g.Channel].(channels.GroupCreator)
	if !ok {
		return tool.Action{}, fmt.Errorf("the channel %s is not enabled", g.Channel)
	}
	l := lang.From(ctx)
	return tool.Action{Summary: l.T("Creating the group %s", clip.Line(g.Name, 60)), Run: func(ctx context.Context) (string, error) {
		chat, err := creator.CreateGroup(ctx, g.Name, g.User)
		if err == nil {
			err = f.workspace.SaveGroup(config.Group{Channel: g.Channel, Chat: chat, Creator: g.User, Name: g.Name, Dir: g.Dir})
		}
		if err != nil {
			return "", err
		}
		return l.T("Created the group %s. You need not mention me there.", g.Name), nil
	}}, nil
}
