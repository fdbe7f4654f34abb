package harness_test

import (
	"bytes"
	"context"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/harness/tool"
)

// pictureFile writes a PNG of a width, followed by padding bytes.
func pictureFile(t *testing.T, width, padding int) (path string, data []byte) {
	var encoded bytes.Buffer
	_ = png.Encode(&encoded, image.NewGray(image.Rect(0, 0, width, 4)))
	path, data = filepath.Join(t.TempDir(), "a.png"), append(encoded.Bytes(), make([]byte, padding)...)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path, data
}

func widths(req model.Request) (all []int) {
	for _, m := range req.Messages {
		for _, picture := range m.Images {
			config, _ := png.DecodeConfig(bytes.NewReader(picture.Data))
			all = append(all, config.Width)
		}
	}
	return all
}

func TestOldPicturesStopBeingSentInBatches(t *testing.T) {
	b := newFixture(t, permission.Default)
	b.steps()
	path, _ := pictureFile(t, 8, 0)
	b.entries = nil
	var sent, changes []int
	for turn := range 12 {
		b.entries = append(b.entries, harness.Entry{Kind: harness.UserEntry, Text: "look", Images: []string{path}})
		b.finish(t)
		sent = append(sent, len(widths(b.requests[turn])))
		if before := b.requests[max(0, turn-1)].Messages; !reflect.DeepEqual(before, b.requests[turn].Messages[:len(before)]) {
			changes = append(changes, turn)
		}
	}
	if !slices.Equal(sent, []int{1, 2, 3, 4, 5, 6, 3, 4, 5, 6, 3, 4}) || !slices.Equal(changes, []int{6, 10}) {
		t.Errorf("pictures in each request: %v; the prefix changed at %v", sent, changes)
	}
	if text := b.requests[11].Messages[0].Text; !strings.Contains(text, path) || !strings.Contains(text, "read_file") {
		t.Errorf("the model is not told how to see it again: %q", text)
	}
}

func TestShownAndStoredPicturesAreScaled(t *testing.T) {
	b := newFixture(t, permission.Default)
	path, data := pictureFile(t, 4000, 0)
	b.entries[0].Images, b.agent.OutputDir = []string{path}, t.TempDir()
	b.agent.Tools = []tool.Tool{tool.New("show", "Show.", func(_ context.Context, env tool.Env, _ textArgs) (tool.Action, error) {
		return tool.Action{ReadOnly: true, Run: func(context.Context) (string, error) {
			return "", env.Show(model.Image{MediaType: "image/png", Data: data})
		}}, nil
	})}
	b.steps([]model.Call{call("show", "")})
	b.finish(t)
	if got := widths(b.requests[1]); !slices.Equal(got, []int{2000, 2000}) {
		t.Errorf("the widths are %v", got)
	}
	kept, _ := os.ReadFile(b.entries[2].Images[0])
	if !bytes.Equal(kept, b.requests[1].Messages[2].Images[0].Data) {
		t.Error("the tool's picture is not kept as it is sent")
	}
}

func TestARequestHoldsOnlySoManyBytesOfPictures(t *testing.T) {
	b := newFixture(t, permission.Default)
	path, _ := pictureFile(t, 8, 3<<20)
	b.entries[0].Images = slices.Repeat([]string{path}, 10)
	b.steps()
	b.finish(t)
	if sent, named := len(widths(b.requests[0])), strings.Count(shown(b.requests[0]), path); sent != 6 || named != 4 {
		t.Errorf("%d pictures are sent and %d named", sent, named)
	}
}
