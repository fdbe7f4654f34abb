package catalogue

import (
	"regexp"
	"strings"
	"testing"
)

func TestANameIsFoundThroughPrefixesAndDates(t *testing.T) {
	for plain, spellings := range map[string][]string{
		"claude-haiku-4-5": {"claude-haiku-4-5-20251001", "anthropic/claude-haiku-4.5", "claude-haiku-4-5@20251001", "us.anthropic.claude-haiku-4-5-20251001-v1:0"},
		"gpt-5.4-mini":     {"GPT-5.4-mini-2026-03-17", "openrouter/openai/gpt-5.4-mini"},
		"qwen-plus":        {"qwen-plus-latest"},
	} {
		want := Lookup("", plain)
		for _, name := range spellings {
			if got := Lookup("", name); got.Price == nil || *got.Price != *want.Price || got.Window != want.Window || got.Window == 0 {
				t.Errorf("%s: got %+v, want %+v", name, got, want)
			}
		}
	}
}

func TestAPriceIsNeverGuessed(t *testing.T) {
	for _, name := range []string{"gpt-5.4-huge", "claude-opus-5-9", "deepseek-ai/DeepSeek-V4-Flash", "openai/gpt-oss-120b", "openai/gpt-5.4:online"} {
		if got := Lookup("", name); got.Price != nil || got.Window == 0 {
			t.Errorf("%s: got %+v, want only its family's limits", name, got)
		}
	}
	for _, name := range []string{"", "gpt-50", "my-model"} {
		if got := Lookup("", name); got != (Facts{}) {
			t.Errorf("%q: got %+v", name, got)
		}
	}
}

func TestTheLongContextIsUsedOnlyWhenAskedFor(t *testing.T) {
	usual, long := Lookup("", "claude-sonnet-4-6"), Lookup("", "claude-sonnet-4-6[1M]")
	if usual.Window != 200_000 || long.Window != 1_000_000 || *long.Price != *usual.Price {
		t.Errorf("got %+v and %+v", usual, long)
	}
}

func TestAServiceHasItsOwnPriceAndFormat(t *testing.T) {
	groq, router := Lookup(ServiceAt("https://api.groq.com/openai/v1"), "openai/gpt-oss-120b"), Lookup("openrouter", "openai/gpt-oss-120b")
	if groq.Price == nil || router.Price == nil || *groq.Price == *router.Price || !groq.Blind {
		t.Errorf("got %+v and %+v", groq, router)
	}
	if got := Lookup(Copilot, "claude-sonnet-5").Format + " " + Lookup(Copilot, "gpt-6-sol").Format; got != "anthropic responses" {
		t.Errorf("Copilot's formats are %s", got)
	}
	if got := Lookup("openrouter", "openrouter/auto"); got.Price != nil {
		t.Errorf("a price that varies is %+v", got.Price)
	}
}

func TestEveryRowHasItsColumns(t *testing.T) {
	row := regexp.MustCompile(`^(#.*|[^ A-Z.]+ [a-z-]+(:free)? (openai|responses|anthropic) \d+ \d+ (text|image)(( [\d.]+){4})?)\n$`)
	for line := range strings.Lines(generated + unlisted) {
		if !row.MatchString(line) {
			t.Errorf("%q", line)
		}
	}
}
