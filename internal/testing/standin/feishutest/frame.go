package feishutest

import (
	"encoding/json"
	"sync"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"
)

// schema lets the protobuf library itself read and write frames, and insist on
// the required fields.
const schema = `name: "frame.proto" syntax: "proto2"
message_type { name: "Frame"
	field { number: 1 name: "Seq" label: LABEL_REQUIRED type: TYPE_UINT64 }
	field { number: 2 name: "Log" label: LABEL_REQUIRED type: TYPE_UINT64 }
	field { number: 3 name: "Service" label: LABEL_REQUIRED type: TYPE_INT32 }
	field { number: 4 name: "Method" label: LABEL_REQUIRED type: TYPE_INT32 }
	field { number: 5 name: "Headers" label: LABEL_REPEATED type: TYPE_MESSAGE type_name: ".Header" }
	field { number: 6 name: "Encoding" label: LABEL_OPTIONAL type: TYPE_STRING }
	field { number: 7 name: "Type" label: LABEL_OPTIONAL type: TYPE_STRING }
	field { number: 8 name: "Payload" label: LABEL_OPTIONAL type: TYPE_BYTES }
	field { number: 9 name: "NewLog" label: LABEL_OPTIONAL type: TYPE_STRING }
}
message_type { name: "Header"
	field { number: 1 name: "Key" label: LABEL_REQUIRED type: TYPE_STRING }
	field { number: 2 name: "Value" label: LABEL_REQUIRED type: TYPE_STRING }
}`

var frameType = sync.OnceValue(func() protoreflect.MessageDescriptor {
	var source descriptorpb.FileDescriptorProto
	check(prototext.Unmarshal([]byte(schema), &source))
	file, err := protodesc.NewFile(&source, nil)
	check(err)
	return file.Messages().ByName("Frame")
})

// frame goes to and from protobuf by way of JSON.
type frame struct {
	Seq, Log        uint64 `json:",string"`
	Service, Method int32
	Headers         []header
	Payload         []byte
	NewLog          string
}

type header struct{ Key, Value string }

func (f frame) header(key string) string {
	for _, h := range f.Headers {
		if h.Key == key {
			return h.Value
		}
	}
	return ""
}

func (f frame) marshal() []byte {
	m := dynamicpb.NewMessage(frameType())
	check(protojson.Unmarshal([]byte(encode(f)), m))
	wire, err := proto.Marshal(m)
	check(err)
	return wire
}

func parseFrame(wire []byte) (f frame, err error) {
	m := dynamicpb.NewMessage(frameType())
	if err := proto.Unmarshal(wire, m); err != nil {
		return f, err
	}
	text, err := protojson.Marshal(m)
	if err != nil {
		return f, err
	}
	err = json.Unmarshal(text, &f)
	return f, err
}

// check is for what only a mistake in this package can cause.
func check(err error) {
	if err != nil {
		panic(err)
	}
}
