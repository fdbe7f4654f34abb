package matrixtest

import "github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"

// Edit implements [chattest.Platform], as do React and Kinds.
func (w *World) Edit(id, text string) {
	p := w.said[id]
	p.Text = text
	w.send(p.User, p.room, "m.room.message", Object{
		"msgtype": "m.text", "body": "* " + text, "m.new_content": w.textOf(p.Post), "m.relates_to": Object{"rel_type": "m.replace", "event_id": id},
	})
}

func (w *World) React(user int, m chattest.Message) { w.react(user, m, "👍") }

func (w *World) Kinds() []chattest.Kind {
	// A kind with a file gets its address when it is sent.
	kind := func(name, eventType string, content Object, file string, shows ...string) chattest.Kind {
		k := chattest.Kind{Name: name, Shows: shows}
		if file != "" {
			k.File = []byte(file)
		}
		k.Say = func(user int, in chattest.Place) {
			if file != "" {
				content["url"] = w.User(user).Upload(k.File)
			}
			w.send(user, w.Room(user, in), eventType, content)
		}
		return k
	}
	const message, text = "m.room.message", "org.matrix.msc1767.text"
	return []chattest.Kind{
		kind("emote", message, Object{"msgtype": "m.emote", "body": "waves hello"}, "", "waves hello"),
		kind("link", message, Object{
			"msgtype": "m.text", "body": "see the menu", "format": "org.matrix.custom.html", "formatted_body": `see <a href="https://example.test/menu">the menu</a>`,
		}, "", "see the menu", "https://example.test/menu"),
		kind("location", message, Object{"msgtype": "m.location", "body": "The bakery", "geo_uri": "geo:51.5008,-0.1247;u=35"}, "", "The bakery", "51.5008,-0.1247"),
		kind("video", message, Object{"msgtype": "m.video", "body": "look at this", "filename": "cat.mp4"}, "frames", "look at this", "cat.mp4"),
		kind("audio", message, Object{"msgtype": "m.audio", "body": "song.mp3", "info": Object{"size": "large"}}, "notes", "song.mp3"),
		kind("sticker", "m.sticker", Object{"body": "wink", "info": Object{}}, "pixels", "wink"),
		kind("poll", "org.matrix.msc3381.poll.start", Object{"org.matrix.msc3381.poll.start": Object{
			"question": Object{text: "Lunch?"}, "answers": []Object{{"id": "a", text: "Soup"}, {"id": "b", text: "Noodles"}},
		}}, "", "Lunch?", "Soup", "Noodles"),
		kind("call", "m.call.invite", Object{"call_id": "1", "version": "1", "lifetime": 60000}, "", "call"),
		kind("unknown msgtype", message, Object{"msgtype": "org.example.dice", "body": "rolled a six"}, "", "org.example.dice", "rolled a six"),
		kind("unknown event", "org.example.hologram", Object{"depth": 3}, "", "org.example.hologram"),
	}
}
