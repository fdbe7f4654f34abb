package telegram

import (
	"slices"
	"strings"
)

// updateKinds are the updates that the bot asks for.
var updateKinds = []string{"message", "edited_message", "message_reaction", "callback_query", "stopped_message_generation"}

// The fields of a message, by what is done with them. A test holds them to the SDK's. Content in
// any other field is named to the model as unreadable.
var (
	// contentFields are read.
	contentFields = strings.Fields(`text entities caption caption_entities rich_message animation audio document paid_media photo
		live_photo sticker video video_note voice checklist contact dice game poll venue location invoice giveaway`)
	// closedFields hold content that Telegram does not give to bots, or that only an app can show.
	closedFields = strings.Fields(`story widget giveaway_winners`)
	// contextFields say who wrote a message, where, and in answer to what.
	contextFields = strings.Fields(`message_id message_thread_id from sender_chat date edit_date chat forward_origin is_topic_message
		reply_to_message external_reply quote reply_to_story media_group_id migrate_to_chat_id migrate_from_chat_id`)
	// detailFields are ignored, since they add nothing to what was said.
	detailFields = strings.Fields(`direct_messages_topic sender_boost_count sender_business_bot sender_tag receiver_user
		ephemeral_message_id business_connection_id is_automatic_forward reply_to_checklist_task_id reply_to_poll_option_id via_bot
		has_protected_content is_from_offline is_paid_post author_signature paid_star_count link_preview_options suggested_post_info
		effect_id show_caption_above_media has_media_spoiler guest_bot_caller_user guest_bot_caller_chat guest_query_id reply_markup`)
	// serviceFields mark Telegram's own notices, such as of a join or a pin. They are ignored, since nobody said them.
	serviceFields = strings.Fields(`new_chat_members left_chat_member new_chat_title new_chat_photo delete_chat_photo group_chat_created
		supergroup_chat_created channel_chat_created message_auto_delete_timer_changed pinned_message successful_payment refunded_payment
		users_shared chat_shared gift unique_gift gift_upgrade_sent connected_website write_access_allowed passport_data
		proximity_alert_triggered boost_added chat_background_set checklist_tasks_done checklist_tasks_added direct_message_price_changed
		forum_topic_created forum_topic_edited forum_topic_closed forum_topic_reopened general_forum_topic_hidden
		general_forum_topic_unhidden giveaway_created giveaway_completed paid_message_price_changed paid_messages_waived chat_owner_left
		chat_owner_changed community_chat_added community_chat_joined community_chat_removed suggested_post_approved
		suggested_post_approval_failed suggested_post_declined suggested_post_paid suggested_post_refunded ton_wallet_transfer
		video_chat_scheduled video_chat_started video_chat_ended video_chat_participants_invited web_app_data managed_bot_created
		poll_option_added poll_option_deleted`)

	knownFields = slices.Concat(contentFields, closedFields, contextFields, detailFields, serviceFields)
)
