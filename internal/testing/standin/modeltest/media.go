package modeltest

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

// content is a string, or a list of text and images, in either of OpenAI's formats.
type content struct {
	text   string
	images [][]byte
	// kinds lists the types of the parts.
	kinds []string
	// breakpoints counts the cache marks, which a router passes on to Claude.
	breakpoints int
}

func (c *content) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &c.text) == nil {
		return nil
	}
	var parts []struct {
		Type, Detail string
		Text         *string
		Image        json.RawMessage        `json:"image_url"`
		Cache        *struct{ Type string } `json:"cache_control"`
	}
	if err := loopback.DecodeStrictly(data, &parts); err != nil {
		return err
	}
	for _, part := range parts {
		if c.kinds = append(c.kinds, part.Type); part.Cache != nil {
			c.breakpoints++
		}
		var image struct{ URL string }
		var err error
		switch {
		case part.Type == "image_url":
			err = json.Unmarshal(part.Image, &image)
		case part.Type == "input_image":
			err = json.Unmarshal(part.Image, &image.URL)
		case part.Text == nil:
			return fmt.Errorf("a part of type %q must have text", part.Type)
		default:
			c.text += *part.Text
			continue
		}
		mediaType, encoded, _ := strings.Cut(strings.TrimPrefix(image.URL, "data:"), ";base64,")
		decoded, invalid := decodeImage(mediaType, encoded)
		if err = errors.Join(err, invalid); err != nil {
			return err
		}
		c.images = append(c.images, decoded)
	}
	return nil
}

// only refuses parts of other types.
func (c content) only(kinds ...string) error {
	for _, kind := range c.kinds {
		if !slices.Contains(kinds, kind) {
			return fmt.Errorf("a part of type %q is not allowed here, only %q", kind, kinds)
		}
	}
	return nil
}

func decodeImage(mediaType, encoded string) ([]byte, error) {
	image, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || mediaType != http.DetectContentType(image) || !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType) {
		return nil, errors.New("an image must be a PNG, JPEG, GIF or WebP of the type that is stated")
	}
	return image, nil
}
