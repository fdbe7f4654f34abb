package catalogue

import "testing"

func TestANameIsFoundThroughPrefixesAndDates(t *testing.T) {
	for plain, spellings := range map[string][]string{
		"claude-haiku-4-5": {"claude-haiku-4-5-20251001", "anthropic/claude-haiku-4.5", "claude-haiku-4-5@20251001", "us.anthropic.claude-haiku-4-5-20251001-v1:0"},
		"gpt-5.4-mini":     {"GPT-5.4-mini-2026-03-17", "openrouter/openai/gpt-5.4-mini"},
		"qwen-plus":        {"qwen-plus-latest"},
	} {
		want := Lookup(plain)
		for _, name := range spellings {
			if got := Lookup(name); got.Price == nil || *got.Price != *want.Price || got.Window != want.Window || got.Window == 0 {
				t.Errorf("%s: got %+v, want %+v", name, got, want)
			}
		}
	}
}

func TestAPriceIsNeverGuessed(t *testing.T) {
	for _, name := range []string{"gpt-5.4-pro", "claude-opus-5-9", "deepseek-ai/DeepSeek-V4-Flash", "openai/gpt-oss-120b", "openai/gpt-5.4:online"} {
		if got := Lookup(name); got.Price != nil || got.Window == 0 {
			t.Errorf("%s: got %+v, want only its family's limits", name, got)
		}
	}
	for _, name := range []string{"", "gpt-50", "my-model"} {
		if got := Lookup(name); got != (Facts{}) {
			t.Errorf("%q: got %+v", name, got)
		}
	}
}

func TestTheLongContextIsUsedOnlyWhenAskedFor(t *testing.T) {
	usual, long := Lookup("claude-sonnet-4-6"), Lookup("claude-sonnet-4-6[1M]")
	if usual.Window != 200_000 || long.Window != 1_000_000 || *long.Price != *usual.Price {
		t.Errorf("got %+v and %+v", usual, long)
	}
}

func TestEveryPricedModelHasAWindowAndItsColumnsInOrder(t *testing.T) {
	for _, p := range prices {
		if got := Lookup(p.name); got.Window == 0 || *got.Price != p.Price || p.Cached >= p.Input || p.CacheWritten < p.Input || p.Output <= p.CacheWritten {
			t.Errorf("%+v: got %+v", p, got)
		}
	}
}
