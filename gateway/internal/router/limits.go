package router

import "github.com/ohmo-dev/ohmo/gateway/internal/store"

// These leave room for a day's backlog, a forwarded batch and a pasted log.
const (
	maxTextBytes   = 1 << 20
	maxAttachments = 100

	maxWaiting      = 1_000
	maxWaitingBytes = 16 << 20

	// A member's limits hold across all their conversations.
	maxMemberWaiting = 2_000
	maxMemberBusy    = 200
)

// alwaysHeard reports whether a command ends or settles work, and so passes every limit.
func alwaysHeard(command string) bool {
	return command == "stop" || command == "approve" || command == "deny"
}

// excess returns the refusal of a message that is too large or comes too fast, or "".
// command is empty for a plain message.
func (v *incoming) excess(command string) string {
	switch {
	case len(v.message.Text) > maxTextBytes:
		return v.T("I take no message of over %d MB. Send it as a file.", maxTextBytes>>20)
	case len(v.message.Attachments) > maxAttachments:
		return v.T("I take no message with over %d attachments. Send them in several, or as an archive.", maxAttachments)
	case v.sender.Owner:
		return ""
	case !v.floods.allow(v.sender.ID, messagePace, v.tx.Now()):
		return v.T("That is too many messages at once. I did not take this one, and will take none from you for a minute. /stop, /approve and /deny still work.")
	case command != "" && v.message.Group && !v.floods.allow(v.sender.ID, groupCommandPace, v.tx.Now()):
		return v.T("That is too many commands for a group. I did not take this one, and will take none from you in groups for a minute. /stop, /approve and /deny still work.")
	}
	return ""
}

// hasRoom reports whether the message may join a locked conversation's inbox, and refuses it if not.
func (v *incoming) hasRoom(c *store.Conversation) (bool, error) {
	queue, err := v.tx.InboxSize(c)
	if err != nil {
		return false, err
	}
	var load store.Load
	// A private chat that is idle always has room, so the usual message costs no query.
	if !v.sender.Owner && (c.State != store.Idle || v.message.Group || v.message.In.Thread != "") {
		if load, err = v.tx.LoadOf(v.sender.ID); err != nil {
			return false, err
		}
	}
	switch {
	case queue.Items >= maxWaiting || queue.Bytes >= maxWaitingBytes || load.Waiting >= maxMemberWaiting:
		return false, v.refuse(v.T("Too many of your messages are waiting. I did not take this one, and will take no more until I have caught up. /stop clears those in this conversation."))
	case c.State == store.Idle && load.Busy >= maxMemberBusy:
		return false, v.refuse(v.T("I am busy in %d of your conversations, which is the limit. I did not take this message, and will start no other until one of them ends.", maxMemberBusy))
	}
	return true, nil
}

// refuse turns the message away for good.
func (v *incoming) refuse(notice string) error {
	v.limited = true
	return v.replyOnce(notice)
}

// replyOnce is Reply for what a flood would have said over and over: each chat hears it once a minute.
func (v *incoming) replyOnce(text string) error {
	key, now := v.sender.ID+" "+store.SendQueueOf(v.message.In)+" "+text, v.tx.Now()
	if v.floods.hasSaid(key, now) {
		return nil
	}
	v.tx.AfterCommit(func() { v.floods.noteSaid(key, now) })
	return v.Reply(text)
}
