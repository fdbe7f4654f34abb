package wire

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/model"
)

// LooseText is a JSON string's value, or any other JSON as it was written.
type LooseText string

// UnmarshalJSON implements [json.Unmarshaler].
func (t *LooseText) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || IsNull(data) {
		return json.Unmarshal(data, (*string)(t))
	}
	*t = LooseText(data)
	return nil
}

// IsObject reports whether text is a JSON object.
func IsObject(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(text), "{") && json.Valid([]byte(text))
}

// IsNull reports whether a value is null or absent.
func IsNull(value json.RawMessage) bool { return len(value) == 0 || string(value) == "null" }

// Marshal encodes a value that cannot fail to: its raw parts, if any, have been decoded before.
func Marshal(value any) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}

// DataURL holds an image as OpenAI's formats take it.
func DataURL(image model.Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

// Digest is a short name for its parts that does not give them away.
func Digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }
