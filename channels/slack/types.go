package slack

import (
	"slices"
	"strings"
)

// The subtypes of the events that tell of a change to a message.
const (
	edited  = "message_changed"
	deleted = "message_deleted"
)

// What is done with each of Slack's types. A test holds these lists to the SDK's. A subtype
// or a block that is in none is named to the model as unreadable.
var (
	// saidSubtypes are what people write.
	saidSubtypes = []string{"", "file_share", "thread_broadcast", "reply_broadcast", "me_message", "bot_message", "ekm_access_denied"}
	// noticeSubtypes are Slack's own notices, such as of a join or a pin. They are ignored, since nobody said them.
	noticeSubtypes = strings.Fields(`message_replied channel_join channel_leave channel_topic channel_purpose channel_name channel_archive
		channel_unarchive group_join group_leave group_topic group_purpose group_name group_archive group_unarchive file_comment
		file_mention pinned_item unpinned_item channel_posting_permissions assistant_app_thread channel_convert_to_private
		channel_convert_to_public bot_add bot_remove bot_enable bot_disable reminder_add huddle_thread sh_room_created document_mention
		app_conversation_join joiner_notification tabbed_canvas_updated slackbot_response tombstone`)
	knownSubtypes = slices.Concat(saidSubtypes, noticeSubtypes, []string{edited, deleted})

	// readBlocks are the blocks and elements whose words are read.
	readBlocks = strings.Fields(`section divider context header rich_text markdown table data_table task_card plan alert card carousel
		container image video plain_text mrkdwn raw_text raw_number rich_text_list rich_text_preformatted rich_text_quote
		rich_text_section text link user usergroup channel broadcast emoji date color team tag citation message_mention
		attachment_mention canvas canvas_message_unfurl canvas_user_mention list_record work_object_mention workflow_mention
		salesforce_data_field`)
	// controlBlocks are ignored, since they hold an app's buttons and fields.
	controlBlocks = strings.Fields(`actions context_actions input auth_provider action_cell`)
	// closedBlocks hold content that only Slack's apps can show.
	closedBlocks = strings.Fields(`file call data_visualization layout`)
)
