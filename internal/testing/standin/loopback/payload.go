package loopback

import (
	"bytes"
	"encoding/json"
	"io"
)

// JSON encodes a value of a stand-in's or a test's own making, and panics if it has no JSON form.
func JSON(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// DecodeStrictly refuses the fields that into lacks, as services do those that they do not know.
func DecodeStrictly[Text ~string | ~[]byte](text Text, into any) error {
	decoder := json.NewDecoder(bytes.NewReader([]byte(text)))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

// Padded returns data and then zeros without end, for a file that claims to be larger than its data.
func Padded(data []byte) io.Reader { return io.MultiReader(bytes.NewReader(data), zeros{}) }

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}
