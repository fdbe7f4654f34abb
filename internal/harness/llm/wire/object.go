package wire

import (
	"bytes"
	"encoding/json"
	"slices"
)

// object is a JSON object in its own order: models tend to write arguments in the
// order in which a schema lists them.
type object []member

type member struct {
	key   string
	value json.RawMessage
}

// parseObject returns nothing for any other value.
func parseObject(data json.RawMessage) object {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if first, err := decoder.Token(); err != nil || first != json.Delim('{') {
		return nil
	}
	var o object
	for decoder.More() {
		token, _ := decoder.Token() // A failure shows in the value too.
		key, isKey := token.(string)
		var value json.RawMessage
		if !isKey || decoder.Decode(&value) != nil {
			return nil
		}
		o = append(o, member{key, value})
	}
	return o
}

// decode returns the zero value for JSON of another type.
func decode[T any](data json.RawMessage) (value T) {
	if json.Unmarshal(data, &value) != nil {
		var zero T
		return zero
	}
	return value
}

func (o object) index(key string) int {
	return slices.IndexFunc(o, func(m member) bool { return m.key == key })
}

func (o object) get(key string) json.RawMessage {
	if i := o.index(key); i >= 0 {
		return o[i].value
	}
	return nil
}

func (o *object) set(key string, value json.RawMessage) {
	if i := o.index(key); i >= 0 {
		(*o)[i].value = value
		return
	}
	*o = append(*o, member{key, value})
}

// take removes a member and returns its value.
func (o *object) take(key string) json.RawMessage {
	value := o.get(key)
	*o = slices.DeleteFunc(*o, func(m member) bool { return m.key == key })
	return value
}

// fill adds the members of other that o lacks.
func (o *object) fill(other object) {
	for _, m := range other {
		if o.index(m.key) < 0 {
			*o = append(*o, m)
		}
	}
}

func (o object) encode() json.RawMessage {
	data := []byte{'{'}
	for i, m := range o {
		if i > 0 {
			data = append(data, ',')
		}
		data = append(append(append(data, Marshal(m.key)...), ':'), m.value...)
	}
	return append(data, '}')
}
