package builtin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/files/picture"
)

// maxPictureBytes bounds a mask and its picture, which are sent unscaled.
const maxPictureBytes = 20 << 20

func asPicture(data []byte) (model.Image, error) {
	image := model.Image{MediaType: http.DetectContentType(data), Data: data}
	if !picture.Supported(image.MediaType) {
		return model.Image{}, picture.ErrNotPicture
	}
	return image, nil
}

// fitFile returns a file's picture as models take it.
func fitFile(ctx context.Context, file *os.File) (model.Image, error) {
	info, err := file.Stat()
	if err != nil {
		return model.Image{}, err
	}
	image, _, err := picture.Fit(ctx, file, info.Size())
	return image, err
}

func showPicture(ctx context.Context, env tool.Env, file *os.File) (string, error) {
	if env.Show == nil {
		return "", errors.New("it is a picture, and none can be shown here")
	}
	image, err := fitFile(ctx, file)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("(A picture: %s, %d bytes.)", image.MediaType, len(image.Data)), env.Show(image)
}

// readFitted returns the picture at a path as models take it, if the rules leave it open.
func readFitted(ctx context.Context, env tool.Env, written string) (model.Image, error) {
	path, err := env.Resolve(written)
	if err != nil {
		return model.Image{}, err
	}
	file, err := openRegular(path)
	if err != nil {
		return model.Image{}, failure("read", written, err)
	}
	defer file.Close()
	image, err := fitFile(ctx, file)
	if err != nil {
		return model.Image{}, failure("use", written, err)
	}
	return image, nil
}

func readPicture(env tool.Env, path string) (model.Image, error) {
	data, err := readWhole(env, path, maxPictureBytes)
	if err != nil {
		return model.Image{}, err
	}
	image, err := asPicture(data)
	if err != nil {
		return model.Image{}, failure("use", path, err)
	}
	return image, nil
}
