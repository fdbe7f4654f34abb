package telegramtest

import (
	"context"
	"regexp"
	"slices"
	"unicode/utf8"
)

func (s *Server) dispatch(ctx context.Context, c *Call) (any, *Error) {
	switch c.Method {
	case "getMe":
		return wireBot{userOf(BotID), true, !s.privacy}, nil
	case "getUpdates":
		return s.getUpdates(ctx, c)
	case "answerCallbackQuery":
		return true, s.answerClick(c)
	case "getFile":
		return s.getFile(c)
	case "setWebhook", "deleteWebhook":
		return true, s.setWebhook(c)
	case "getWebhookInfo":
		s.hook.Pending = len(s.updates)
		return s.hook, nil
	case "setMyCommands":
		return true, s.setMenu(c)
	}
	method, known := chatMethods[c.Method]
	in := s.chats[c.Chat]
	switch {
	case !known:
		return nil, &NotFound
	case in == nil:
		return nil, badRequest("chat not found")
	case in.blocked:
		return nil, &Blocked
	case in.movedTo != 0:
		failure := badRequest("group chat was upgraded to a supergroup chat")
		failure.MigrateTo = in.movedTo
		return nil, failure
	case c.number("message_thread_id") != 0 && !in.topics[int(c.number("message_thread_id"))]:
		return nil, badRequest("message thread not found")
	}
	return method(in, c)
}

var chatMethods = map[string]func(*chat, *Call) (any, *Error){
	"sendMessage":      (*chat).sendMessage,
	"sendRichMessage":  (*chat).sendMessage,
	"sendMessageDraft": (*chat).sendDraft,
	"sendDocument":     (*chat).sendDocument,
	"sendPhoto":        (*chat).sendPhoto,
	"sendVoice":        (*chat).sendMedia,
	"sendAudio":        (*chat).sendMedia,
	"sendVideo":        (*chat).sendMedia,
	"editMessageText":  (*chat).editMessageText,
	"deleteMessage":    (*chat).deleteMessage,
	"sendChatAction":   (*chat).sendChatAction,
}

func (in *chat) sendMessage(c *Call) (any, *Error) {
	version, failure := readVersion(c)
	if failure != nil {
		return nil, failure
	}
	return in.post(c, &Message{Version: version})
}

func (in *chat) sendDocument(c *Call) (any, *Error) {
	switch {
	case c.file == nil:
		return nil, badRequest("there is no document in the request")
	case len(c.file.Data) == 0:
		return nil, badRequest("file must be non-empty")
	case len(c.file.Data) > 50<<20:
		return nil, &Error{Code: 413, Description: "Request Entity Too Large"}
	}
	return in.post(c, &Message{Version: Version{At: c.At}, File: c.file})
}

func (in *chat) post(c *Call, m *Message) (any, *Error) {
	var quoted struct {
		ID       int  `json:"message_id"`
		Optional bool `json:"allow_sending_without_reply"`
	}
	if failure := c.decode("reply_parameters", &quoted); failure != nil {
		return nil, failure
	}
	if in.find(quoted.ID) != nil {
		m.ReplyTo = quoted.ID
	} else if quoted.ID != 0 && !quoted.Optional {
		return nil, badRequest("message to be replied not found")
	}
	m.Chat, m.Thread, m.From = c.Chat, int(c.number("message_thread_id")), BotID
	m.Silent = c.Params["disable_notification"] == "true"
	in.dropDrafts(m.Thread)
	in.add(m)
	return m.wire(), nil
}

func (in *chat) editMessageText(c *Call) (any, *Error) {
	m := in.find(int(c.number("message_id")))
	switch {
	case m == nil:
		return nil, badRequest("message to edit not found")
	case m.said != nil:
		return nil, badRequest("message can't be edited")
	case m.File != nil:
		return nil, badRequest("there is no text in the message to edit")
	}
	version, failure := readVersion(c)
	if failure != nil {
		return nil, failure
	}
	if version.Text == m.Text && version.HTML == m.HTML && version.Rich == m.Rich && slices.EqualFunc(version.Buttons, m.Buttons, slices.Equal) {
		return nil, badRequest("message is not modified: specified new message content and reply markup are exactly the same as a current content and reply markup of the message")
	}
	m.Earlier, m.Version = m.Versions(), version
	return m.wire(), nil
}

func (in *chat) deleteMessage(c *Call) (any, *Error) {
	m := in.find(int(c.number("message_id")))
	if m == nil {
		return nil, badRequest("message to delete not found")
	}
	m.Deleted = true
	return true, nil
}

func (in *chat) sendChatAction(c *Call) (any, *Error) {
	if !slices.Contains([]string{"typing", "upload_document", "upload_photo"}, c.Params["action"]) {
		return nil, badRequest("wrong parameter action in request")
	}
	return true, nil
}

func (s *Server) answerClick(c *Call) *Error {
	click := s.clicks[c.Params["callback_query_id"]]
	switch {
	case click == nil || click.answered:
		return badRequest("query is too old and response timeout expired or query ID is invalid")
	case utf8.RuneCountInString(c.Params["text"]) > 200:
		return badRequest("MESSAGE_TOO_LONG")
	}
	click.answered, click.toast = true, c.Params["text"]
	return nil
}

var commandName = regexp.MustCompile(`^[a-z0-9_]{1,32}$`)

func (s *Server) setMenu(c *Call) *Error {
	var menu []Command
	if failure := c.decode("commands", &menu); failure != nil {
		return failure
	}
	if len(menu) > 100 {
		return badRequest("BOT_COMMANDS_TOO_MUCH")
	}
	for _, command := range menu {
		if !commandName.MatchString(command.Name) {
			return badRequest("BOT_COMMAND_INVALID")
		}
		if n := utf8.RuneCountInString(command.Description); n == 0 || n > 256 {
			return badRequest("BOT_COMMAND_DESCRIPTION_INVALID")
		}
	}
	s.menu = menu
	return nil
}
