package builtin

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/tool"
)

const maxPictureBytes = 20 << 20

// isPicture reports whether models take this media type.
func isPicture(mediaType string) bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType)
}

func asPicture(data []byte) (model.Image, error) {
	image := model.Image{MediaType: http.DetectContentType(data), Data: data}
	if !isPicture(image.MediaType) {
		return model.Image{}, errors.New("it is not a PNG, JPEG, GIF or WebP picture")
	}
	return image, nil
}

func showPicture(env tool.Env, source io.Reader) (string, error) {
	if env.Show == nil {
		return "", errors.New("it is a picture, and none can be shown here")
	}
	data, err := readAtMost(source, maxPictureBytes)
	if err != nil {
		return "", err
	}
	image, err := asPicture(data)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("(A picture: %s, %d bytes.)", image.MediaType, len(data)), env.Show(image)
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
