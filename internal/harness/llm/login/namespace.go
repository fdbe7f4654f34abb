package login

import (
	"encoding/json"
	"fmt"
	"strconv"
)

type object = map[string]json.RawMessage

// inNamespace groups a Responses request's tools under our name, the only way in
// which a ChatGPT login may declare them. Any other body is left as it is.
func inNamespace(body []byte) []byte {
	var request object
	var input []object
	if json.Unmarshal(body, &request) != nil || request["tools"] == nil || json.Unmarshal(request["input"], &input) != nil {
		return body
	}
	for _, item := range input {
		if string(item["type"]) == `"function_call"` {
			item["namespace"] = json.RawMessage(strconv.Quote(ownName))
		}
	}
	request["tools"] = fmt.Appendf(nil, `[{"type":"namespace","name":%q,"description":"The tools of this agent.","tools":%s}]`, ownName, request["tools"])
	// Both have just been decoded, so they encode.
	request["input"], _ = json.Marshal(input)
	body, _ = json.Marshal(request)
	return body
}
