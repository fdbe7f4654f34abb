package tinymodel

import (
	"encoding/binary"
	"fmt"
)

// The numbers that the GGUF format gives to the types of values.
const (
	ggufUint32  uint32 = 4
	ggufInt32   uint32 = 5
	ggufFloat32 uint32 = 6
	ggufBool    uint32 = 7
	ggufString  uint32 = 8
	ggufArray   uint32 = 9
)

const (
	ggufVersion   uint32 = 3
	ggufAlignment        = 32
	tensorOfF32   uint32 = 0
)

// gguf collects the three sections of a model file.
type gguf struct {
	keys, tensors          uint64
	metadata, layout, data []byte
}

// pack appends values as GGUF stores them: little-endian, and a string after its length.
func pack(to []byte, values ...any) []byte {
	for _, value := range values {
		if text, ok := value.(string); ok {
			to = append(binary.LittleEndian.AppendUint64(to, uint64(len(text))), text...)
			continue
		}
		var err error
		if to, err = binary.Append(to, binary.LittleEndian, value); err != nil {
			panic(fmt.Sprintf("GGUF has no type for %T", value))
		}
	}
	return to
}

func (g *gguf) set(key string, kind uint32, value any) {
	g.keys++
	g.metadata = pack(g.metadata, key, kind, value)
}

func setList[T string | int32](g *gguf, key string, kind uint32, values []T) {
	g.set(key, ggufArray, kind)
	g.metadata = pack(g.metadata, uint64(len(values)))
	for _, value := range values {
		g.metadata = pack(g.metadata, value)
	}
}

// row has one weight for each number in the model's state.
type row [width]float32

func (g *gguf) addTensor(name string, rows []row) {
	g.tensors++
	g.layout = pack(g.layout, name+".weight", uint32(2), uint64(width), uint64(len(rows)), tensorOfF32, uint64(len(g.data)))
	g.data = pack(g.data, rows) // A row's size is a multiple of the alignment.
}

func (g *gguf) bytes() []byte {
	head := pack([]byte("GGUF"), ggufVersion, g.tensors, g.keys, g.metadata, g.layout)
	return pack(head, make([]byte, -len(head)&(ggufAlignment-1)), g.data)
}
