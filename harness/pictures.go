package harness

import (
	"context"
	"os"
	"slices"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/files/picture"
)

const (
	// Pictures stop being sent once one is maxPictureAge turns old, or there are more
	// than maxPictures. All past half of either limit go together, so that the
	// request's prefix changes seldom.
	maxPictureAge = 6
	maxPictures   = 40
	// maxPictureBytes keeps a request, in base64, under the 32 MB that providers take.
	maxPictureBytes = 20 << 20
)

// oldPictures returns the mark that stops old pictures from being sent, if one is due.
func (v view) oldPictures() (mark Entry, due bool) {
	age, newer, end := 0, 0, 0
	answered := false
	for _, i := range slices.Backward(v.positions()) {
		e := v.entries[i]
		if e.Ending != "" && e.Ending != Posted {
			age++
		}
		answered = answered || e.Kind == AssistantEntry
		if !hasImages(e) {
			continue
		}
		if end == 0 && answered && (age >= maxPictureAge/2 || newer >= maxPictures/2) {
			end = i + 1
		}
		newer += len(e.Images)
		due = due || age >= maxPictureAge || newer > maxPictures
	}
	return setAside(Mark{Part: OldPictures, Keep: len(v.entries) - end}), due && end > 0
}

func notResent(path string) string {
	return "\n[The picture " + path + " is left out to save space. read_file shows it.]"
}

// addPictures loads an entry's pictures into its message, within room bytes, and returns the room that is left.
func addPictures(ctx context.Context, m *model.Message, paths []string, room int) int {
	for _, path := range paths {
		if room < picture.MaxBytes {
			m.Text += notResent(path)
		} else if image, ok := loadImage(ctx, path); ok {
			m.Images, room = append(m.Images, image), room-len(image.Data)
		} else {
			m.Text += unseen(path)
		}
	}
	return room
}

// loadImage scales what was not scaled on arrival, such as a picture that a program put in an entry.
func loadImage(ctx context.Context, path string) (model.Image, bool) {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return model.Image{}, false
	}
	file, err := os.Open(path)
	if err != nil {
		return model.Image{}, false
	}
	defer file.Close()
	image, _, err := picture.Fit(ctx, file, info.Size())
	return image, err == nil
}
