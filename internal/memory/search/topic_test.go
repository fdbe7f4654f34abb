package search

import "testing"

func TestOnlyATextThatNamesAMessagesTopicFitsIt(t *testing.T) {
	for _, c := range []struct {
		message, text string
		fits          bool
	}{
		{"yep, that works", "Works from home on Mondays.", false},
		{"where do I work?", "Works from home on Mondays.", true},
		{"what's up?", "Is giving up sugar.", false},
		{"you made my day", "Wants reminders a day ahead.", false},
		{"cancel my plan", "The phone plan is with Orange.", true},
		{"piece of cake", "Mom likes lemon cake.", false},
		{"order a cake for Sunday", "Mom likes lemon cake.", true},
		{"that's music to my ears", "Likes jazz music.", false},
		{"I lost my passport", "The passport expires in March.", true},
		{"I have a headache", "Gets headaches from red wine.", true},
		{"dentist address", "My dentist is Dr Baker.", true},
		{"thanks, nice to meet the dentist", "Nice to meet you, thanks!", false},
		{"最近怎么样", "最近在学做菜。", false},
		{"小菜一碟", "最近在学做菜。", false},
		{"帮我约牙医", "我的牙医是王医生。", true},
		{"我的猫多大了", "猫叫团子，三岁了。", true},
	} {
		if TopicOf(c.message).In(c.text) != c.fits {
			t.Errorf("whether %q fits %q should be %t", c.text, c.message, c.fits)
		}
	}
}
