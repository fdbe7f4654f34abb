package search

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// The terms for dates. A month or a day is also known without its year.
func dayTerm(t time.Time) string   { return t.Format("#2006-01-02") }
func monthTerm(t time.Time) string { return t.Format("#2006-01") }

func dateTerms(t time.Time) []string {
	return []string{dayTerm(t), monthTerm(t), t.Format("#2006"), t.Format("#-01"), t.Format("#-01-02")}
}

const monthNames = `january|february|march|april|may|june|july|august|september|october|november|december`

type datePatterns struct{ numeric, chinese, named, year, tellsTime, asksTime *regexp.Regexp }

var patterns = sync.OnceValue(func() datePatterns {
	return datePatterns{
		numeric: regexp.MustCompile(`\b(\d{4})-(\d\d)(?:-(\d\d))?\b`),
		chinese: regexp.MustCompile(`(?:(\d{4})\s*年\s*)?(\d{1,2}|十[一二]?|[一二三四五六七八九])\s*月(?:\s*(\d{1,2})\s*[日号])?`),
		named:   regexp.MustCompile(`\b(?:(in|of|since|last|during|early|late|from) )?(?:(\d{1,2})(?:st|nd|rd|th)? (?:of )?)?(` + monthNames + `)\b(?: (\d{1,2})(?:st|nd|rd|th)?\b)?(?:,? ?(\d{4}))?`),
		year:    regexp.MustCompile(`\b(?:19|20)\d\d\b`),
		tellsTime: regexp.MustCompile(`\b(yesterday|today|tonight|tomorrow|ago|recently|(last|next|this) (week|weekend|month|year|night|summer|winter|spring|autumn|fall)|` +
			`(mon|tues|wednes|thurs|fri|satur|sun)day|years|months|weeks|(19|20)\d\d|` + strings.Replace(monthNames, "may|", "", 1) + `)\b|[昨今明前后]天|[上下这本]个?[周月]|[去今明]年|周[一二三四五六日末]|星期|\d月`),
		asksTime: regexp.MustCompile(`^\W*when\b|\bhow long\b|\b(what|which) (day|date|month|year|time)\b|什么时候|哪天|多久|几号|何时`),
	}
})

// datesIn returns the terms of the times that a lower-case query names, with their weights.
func datesIn(query string, now time.Time) map[string]float64 {
	found, p := map[string]float64{}, patterns()
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits) // Zero stands for what is not given.
		return n
	}
	for _, m := range p.numeric.FindAllStringSubmatch(query, -1) {
		addDate(found, number(m[1]), number(m[2]), number(m[3]))
	}
	for _, m := range p.chinese.FindAllStringSubmatch(query, -1) {
		addDate(found, number(m[1]), cmp.Or(number(m[2]), 1+slices.Index(strings.Fields("一 二 三 四 五 六 七 八 九 十 十一 十二"), m[2])), number(m[3]))
	}
	for _, m := range p.named.FindAllStringSubmatch(query, -1) {
		if m[3] != "may" || m[0] != "may" {
			addDate(found, number(m[5]), 1+slices.Index(strings.Split(monthNames, "|"), m[3]), number(cmp.Or(m[2], m[4])))
		}
	}
	if year := p.year.FindString(query); year != "" && len(found) == 0 {
		found["#"+year] = 0.5
	}
	addRelative(found, query, now)
	return found
}

// addDate also takes in the days that follow, since people tell of things afterwards.
func addDate(found map[string]float64, year, month, day int) {
	if month < 1 || month > 12 || day > 31 {
		return
	}
	at := time.Date(cmp.Or(year, 2000), time.Month(month), max(day, 1), 0, 0, 0, 0, time.UTC)
	add := func(term string, weight float64) {
		if year == 0 {
			term = "#" + term[len("#2000"):]
		}
		found[term] = max(found[term], weight)
	}
	if day == 0 {
		add(monthTerm(at), 1)
		at = at.AddDate(0, 1, -1)
	} else {
		add(monthTerm(at), 0.4)
		add(dayTerm(at), 1.5)
	}
	for n := 1; n <= 7; n++ {
		add(dayTerm(at.AddDate(0, 0, n)), 0.8)
	}
}

func addRelative(found map[string]float64, query string, now time.Time) {
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(query, phrase) })
	}
	days := func(from, to int) {
		for n := from; n <= to; n++ {
			found[dayTerm(now.AddDate(0, 0, n))] = 1
		}
	}
	sinceMonday := (int(now.Weekday()) + 6) % 7
	switch {
	case says("day before yesterday", "前天"):
		days(-2, -2)
	case says("yesterday", "last night", "昨天", "昨晚"):
		days(-1, -1)
	case says("today", "this morning", "今天"):
		days(0, 0)
	case says("last week", "上周", "上星期", "上个星期"):
		days(-sinceMonday-7, -sinceMonday-1)
	case says("this week", "本周", "这周"):
		days(-sinceMonday, 0)
	case says("last month", "上个月", "上月"):
		found[monthTerm(now.AddDate(0, 0, -now.Day()))] = 1
	case says("this month", "本月", "这个月"):
		found[monthTerm(now)] = 1
	case says("last year", "去年"):
		found["#"+strconv.Itoa(now.Year()-1)] = 1
	}
}
