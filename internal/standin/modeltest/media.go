package modeltest

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"
)

// content is a message's content: a string, or a list of text and images.
type content struct {
	text   string
	images [][]byte
}

func (c *content) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &c.text) == nil {
		return nil
	}
	var parts []struct {
		Type, Text string
		Image      struct{ URL string } `json:"image_url"`
	}
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	for _, part := range parts {
		if part.Type == "text" {
			c.text += part.Text
			continue
		}
		prefix, encoded, _ := strings.Cut(part.Image.URL, ";base64,")
		image, err := base64.StdEncoding.DecodeString(encoded)
		if part.Type != "image_url" || err != nil || prefix != "data:"+http.DetectContentType(image) ||
			!slices.Contains([]string{"data:image/png", "data:image/jpeg", "data:image/gif", "data:image/webp"}, prefix) {
			return errors.New("a part must be text, or a PNG, JPEG, GIF or WebP image of the type that its URL states")
		}
		c.images = append(c.images, image)
	}
	return nil
}

// transcribe hears in a recording the text that follows its first space.
func transcribe(w http.ResponseWriter, r *http.Request) {
	file, header, err := r.FormFile("file")
	if err != nil || r.FormValue("model") == "" {
		Failure{Status: http.StatusBadRequest, Message: "file and model are required"}.write(w)
		return
	}
	defer file.Close()
	if !slices.Contains(strings.Fields(".flac .m4a .mp3 .mp4 .mpeg .mpga .oga .ogg .wav .webm"), path.Ext(header.Filename)) {
		Failure{Status: http.StatusBadRequest, Message: fmt.Sprintf("Invalid file format for %q", header.Filename)}.write(w)
		return
	}
	audio, _ := io.ReadAll(file) // it is already in memory
	_, words, _ := strings.Cut(string(audio), " ")
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(struct { // the caller may have been killed
		Text string `json:"text"`
	}{words})
}

// Speech returns a recording in which the server hears words.
func Speech(words string) []byte { return []byte("OggS\x00 " + words) }
