package telegram

import (
	"fmt"
	"strconv"

	"github.com/go-telegram/bot/models"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/markdown"
)

// attachmentsOf returns what a message holds besides text.
func attachmentsOf(m *models.Message) []channels.Attachment {
	if a, ok := fileOf(m); ok {
		return []channels.Attachment{a}
	}
	var a channels.Attachment
	switch {
	case m.PaidMedia != nil:
		return paidMedia(m.PaidMedia)
	case m.Poll != nil:
		return poll(m.Poll)
	case m.Sticker != nil:
		a.Kind, a.Name = "sticker", m.Sticker.Emoji
	case m.Venue != nil: // comes with a location too
		a.Kind, a.Text = "place", lines(m.Venue.Title, m.Venue.Address, coordinates(&m.Venue.Location))
	case m.Location != nil:
		a.Kind, a.Text = "location", coordinates(m.Location)
	case m.Contact != nil:
		a.Kind, a.Text = "contact", lines(m.Contact.FirstName+" "+m.Contact.LastName, m.Contact.PhoneNumber, m.Contact.VCard)
	case m.Dice != nil:
		a = channels.Attachment{Kind: "dice", Name: m.Dice.Emoji, Text: "rolled " + strconv.Itoa(m.Dice.Value)}
	case m.Checklist != nil:
		items := []string{m.Checklist.Title}
		for _, task := range m.Checklist.Tasks {
			items = append(items, "- "+checkbox(task.CompletionDate != 0)+task.Text)
		}
		a.Kind, a.Text = "checklist", lines(items...)
	case m.Game != nil:
		a.Kind, a.Text = "game", lines(m.Game.Title, m.Game.Description, m.Game.Text)
	case m.Invoice != nil:
		price := fmt.Sprintf("%d in the smallest unit of %s", m.Invoice.TotalAmount, m.Invoice.Currency)
		a.Kind, a.Text = "invoice", lines(m.Invoice.Title, m.Invoice.Description, price)
	case m.Giveaway != nil:
		a.Kind, a.Text = "giveaway", lines(m.Giveaway.PrizeDescription, fmt.Sprintf("winners: %d", m.Giveaway.WinnerCount))
	default:
		return nil
	}
	return []channels.Attachment{a}
}

func fileOf(m *models.Message) (a channels.Attachment, ok bool) {
	switch {
	case m.Animation != nil: // comes with a document too
		a = channels.Attachment{Kind: "animation", Name: m.Animation.FileName, Ref: m.Animation.FileID, Size: m.Animation.FileSize}
	case m.Document != nil:
		a = channels.Attachment{Kind: "file", Name: m.Document.FileName, Ref: m.Document.FileID, Size: m.Document.FileSize}
	case len(m.Photo) > 0:
		a = photo(m.Photo)
	case m.LivePhoto != nil && len(m.LivePhoto.Photo) > 0:
		a = photo(m.LivePhoto.Photo)
	case m.LivePhoto != nil:
		a = channels.Attachment{Kind: "video", Name: "live-photo.mp4", Ref: m.LivePhoto.FileID, Size: int64(m.LivePhoto.FileSize)}
	case m.Voice != nil:
		a = channels.Attachment{Kind: channels.VoiceNote, Ref: m.Voice.FileID, Size: m.Voice.FileSize}
	case m.Audio != nil:
		a = channels.Attachment{Kind: "audio", Name: m.Audio.FileName, Ref: m.Audio.FileID, Size: m.Audio.FileSize}
	case m.Video != nil:
		a = channels.Attachment{Kind: "video", Name: m.Video.FileName, Ref: m.Video.FileID, Size: m.Video.FileSize}
	case m.VideoNote != nil:
		a = channels.Attachment{Kind: "video", Name: "video-note.mp4", Ref: m.VideoNote.FileID, Size: int64(m.VideoNote.FileSize)}
	}
	return a, a.Kind != ""
}

func photo(sizes []models.PhotoSize) channels.Attachment {
	largest := sizes[len(sizes)-1]
	return channels.Attachment{Kind: channels.Photo, Ref: largest.FileID, Size: int64(largest.FileSize)}
}

func paidMedia(paid *models.PaidMediaInfo) (all []channels.Attachment) {
	for _, item := range paid.PaidMedia {
		switch {
		case item.Photo != nil && len(item.Photo.Photo) > 0:
			all = append(all, photo(item.Photo.Photo))
		case item.Video != nil:
			all = append(all, attachmentsOf(&models.Message{Video: &item.Video.Video})...)
		default:
			all = append(all, unreadable("paid_media"))
		}
	}
	return all
}

// poll returns a poll, and then the media of its question and options.
func poll(p *models.Poll) []channels.Attachment {
	items, media := []string{p.Question, p.Description}, []*models.PollMedia{p.Media}
	for _, option := range p.Options {
		items, media = append(items, fmt.Sprintf("- %s (votes: %d)", option.Text, option.VoterCount)), append(media, option.Media)
	}
	all := []channels.Attachment{{Kind: "poll", Text: lines(append(items, p.Explanation)...)}}
	for _, m := range media {
		if m != nil {
			all = append(all, attachmentsOf(&models.Message{
				Animation: m.Animation, Audio: m.Audio, Document: m.Document, LivePhoto: m.LivePhoto, Location: m.Location,
				Photo: m.Photo, Sticker: m.Sticker, Venue: m.Venue, Video: m.Video,
			})...)
		}
	}
	return all
}

func coordinates(at *models.Location) string {
	return "latitude " + strconv.FormatFloat(at.Latitude, 'f', -1, 64) + ", longitude " + strconv.FormatFloat(at.Longitude, 'f', -1, 64)
}

func checkbox(done bool) string {
	if done {
		return "[x] "
	}
	return "[ ] "
}

// lines joins the texts that are not blank.
func lines(texts ...string) string { return markdown.JoinFilled("\n", texts) }
