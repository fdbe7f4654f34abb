package telegramtest

import (
	"strings"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
)

const (
	fromElsewhere = `{"type":"hidden_user","date":1,"sender_user_name":"Marlowe"}`
	richMessage   = `"rich_message":{"blocks":[
		{"type":"heading","size":2,"text":"Packing"},
		{"type":"paragraph","text":["see ",{"type":"url","text":{"type":"bold","text":"the map"},"url":"https://example.test/map"}]},
		{"type":"list","items":[{"label":"•","blocks":[{"type":"paragraph","text":"tent"}],"has_checkbox":true,"is_checked":true}]},
		{"type":"table","cells":[[{"text":"Item","is_header":true},{"text":"Grams","is_header":true}],[{"text":"stove"},{"text":"340"}]]}]}`
)

// kinds holds messages by their fields. FILE stands for the id of a file.
var kinds = []struct {
	name, fields string
	shows        []string
}{
	{"rich message", richMessage, []string{"## Packing", "[**the map**](https://example.test/map)", "- [x] tent", "| stove | 340 |"}},
	{"location", `"location":{"latitude":48.85837,"longitude":2.294481}`, []string{"48.85837", "2.294481"}},
	{
		"venue", `"location":{"latitude":51.5,"longitude":-0.12},"venue":{"location":{"latitude":51.5,"longitude":-0.12},"title":"Blue Door","address":"4 Mill Lane"}`,
		[]string{"Blue Door", "4 Mill Lane", "-0.12"},
	},
	{"contact", `"contact":{"phone_number":"+15550100","first_name":"Plumber"}`, []string{"Plumber", "+15550100"}},
	{
		"poll", `"poll":{"id":"1","question":"Lunch where?","type":"regular","options":[{"text":"Noodles","voter_count":2},{"text":"Tacos","voter_count":0}]}`,
		[]string{"Lunch where?", "Noodles", "Tacos"},
	},
	{
		"checklist", `"checklist":{"title":"Chores","tasks":[{"id":1,"text":"bins","completion_date":5},{"id":2,"text":"lawn"}]}`,
		[]string{"Chores", "[x] bins", "[ ] lawn"},
	},
	{"dice", `"dice":{"emoji":"🎲","value":4}`, []string{"rolled 4"}},
	{"sticker", `"sticker":{"file_id":"sticker","type":"regular","emoji":"🦊"}`, []string{"🦊"}},
	{"video note", `"video_note":{"file_id":"FILE","length":240,"duration":2}`, []string{"video-note"}},
	{
		"forward", `"forward_origin":` + fromElsewhere + `,"caption":"the minutes","document":{"file_id":"FILE","file_name":"minutes.txt"}`,
		[]string{"Marlowe", "the minutes", "minutes.txt"},
	},
	{
		"external reply",
		`"text":"is this right?","quote":{"text":"due on Friday","position":0},"external_reply":{"origin":` + fromElsewhere + `,"document":{"file_id":"FILE","file_name":"bill.txt"}}`,
		[]string{"is this right?", "due on Friday", "bill.txt"},
	},
	{"story", `"story":{"chat":{"id":5,"type":"private"},"id":1}`, []string{"story"}},
	{"unknown", `"hologram":{"depth":3}`, []string{"hologram"}},
}

func (p *platform) Kinds() (all []chattest.Kind) {
	for _, k := range kinds {
		kind, id := chattest.Kind{Name: k.name, Shows: k.shows}, strings.ReplaceAll(k.name, " ", "-")
		if strings.Contains(k.fields, "FILE") {
			kind.File = []byte("the file of the " + k.name)
		}
		kind.Say = func(user int, in chattest.Place) {
			unlock := p.s.Change()
			p.s.files[id] = chattest.File{Data: kind.File, Size: int64(len(kind.File))}
			unlock()
			p.s.Say(int64(user), "", InTopic(number(in.Chat), int(number(in.Thread))), WithFields(strings.ReplaceAll(k.fields, "FILE", id)))
		}
		all = append(all, kind)
	}
	return all
}
