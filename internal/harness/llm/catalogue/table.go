package catalogue

// The tables were compiled on 25 December 2026, from vendors' pages, models.dev
// and other public lists of October and November 2026.

// families are tried in order, and match any name that continues after a hyphen.
//
// A window stops where the vendor starts to charge more for each token, or where
// the input alone must. Claude's long context is used only with "[1m]".
var families = []struct {
	name           string
	window, output int
	blind          bool
}{
	{"claude-haiku-5", 100_000, 128_000, false},
	{"claude-fable", 200_000, 128_000, false},
	{"claude-opus-5", 200_000, 128_000, false},
	{"claude-sonnet-5", 200_000, 128_000, false},
	{"claude-sonnet-4-6", 200_000, 128_000, false},
	{"claude-haiku-4-5", 200_000, 64_000, false},
	{"claude", 200_000, 0, false},

	{"gpt-6", 272_000, 128_000, false},
	// These are smaller than the rest of their family.
	{"gpt-5-chat", 0, 0, false},
	{"gpt-5.1-chat", 0, 0, false},
	{"gpt-5.2-chat", 0, 0, false},
	{"gpt-5.3-chat", 0, 0, false},
	{"gpt-5.3-codex-spark", 0, 0, false},
	{"gpt-5", 272_000, 128_000, false},
	{"gpt-4.1", 1_047_576, 32_768, false},
	{"gpt-4o", 128_000, 16_384, false},
	{"gpt-oss", 131_072, 32_768, true},

	{"gemini-2.5-pro", 200_000, 0, false},
	{"gemini-2.5-flash", 1_048_576, 65_536, false},
	{"gemini-3.5-flash", 1_048_576, 65_536, false},
	{"gemini-3.7-flash", 1_048_576, 65_536, false},
	{"gemini-3.8-flash", 1_048_576, 65_536, false},

	{"deepseek-flash", 1_000_000, 384_000, false},
	{"deepseek-v4-flash-vision", 1_000_000, 384_000, false},
	{"deepseek-v4-flash", 1_000_000, 384_000, true},
	{"deepseek-v4-pro", 1_000_000, 384_000, true},
	{"deepseek-v3.2", 160_000, 0, true},
	{"kimi-k3", 1_000_000, 0, false},
	{"kimi-k2.7", 262_144, 0, false},
	{"kimi-k2.6", 262_144, 0, false},
	{"kimi-k2.5", 262_144, 0, false},
	{"minimax-m2.7", 204_800, 131_072, true},
	{"glm-5", 200_000, 131_072, true},
	{"qwen-plus", 256_000, 32_768, true},
}

// closedFamilies have no open weights, so whatever serves one passes the request on to
// its vendor. They match as families do.
var closedFamilies = []string{"claude", "gpt-4.1", "gpt-4o", "gpt-5", "gpt-6", "gpt-audio", "gpt-transcribe", "gemini", "qwen-plus"}

// prices are the vendors' own, for standard service in their international region
// and, at DeepSeek, at peak hours. Where writing to the cache has no price of its
// own, it has that of input.
var prices = []pricedModel{
	{"claude-fable-5-1", Price{10, 0.25, 12.5, 50}},
	{"claude-fable-5", Price{10, 1, 12.5, 50}},
	{"claude-opus-5-5", Price{4, 0.2, 5, 20}},
	{"claude-opus-5", Price{5, 0.5, 6.25, 25}},
	{"claude-opus-4-8", Price{5, 0.5, 6.25, 25}},
	{"claude-opus-4-7", Price{5, 0.5, 6.25, 25}},
	{"claude-opus-4-6", Price{5, 0.5, 6.25, 25}},
	{"claude-opus-4-5", Price{5, 0.5, 6.25, 25}},
	{"claude-sonnet-5-5", Price{2, 0.2, 2.5, 10}},
	{"claude-sonnet-5", Price{2, 0.2, 2.5, 10}},
	{"claude-sonnet-4-6", Price{3, 0.3, 3.75, 15}},
	{"claude-haiku-5-5", Price{0.1, 0.01, 0.125, 0.5}},
	{"claude-haiku-4-5", Price{1, 0.1, 1.25, 5}},

	{"gpt-6-astra", Price{10, 1, 12.5, 50}},
	{"gpt-6.1-sol", Price{2, 0.1, 2.5, 10}},
	{"gpt-6-sol", Price{2, 0.2, 2.5, 10}},
	{"gpt-6-luna", Price{0.1, 0.01, 0.125, 0.5}},
	{"gpt-5.6-terra", Price{2, 0.2, 2.5, 12}},
	{"gpt-5.5", Price{5, 0.5, 5, 30}},
	{"gpt-5.4", Price{2.5, 0.25, 2.5, 15}},
	{"gpt-5.4-mini", Price{0.75, 0.075, 0.75, 4.5}},
	{"gpt-5", Price{1.25, 0.125, 1.25, 10}},
	{"gpt-5-mini", Price{0.25, 0.025, 0.25, 2}},
	{"gpt-4.1", Price{2, 0.5, 2, 8}},
	{"gpt-4o", Price{2.5, 1.25, 2.5, 10}},
	{"gpt-4o-mini", Price{0.15, 0.075, 0.15, 0.6}},

	{"gemini-3.8-flash", Price{0.75, 0.075, 0.75, 3.75}},
	{"gemini-3.7-flash", Price{0.75, 0.075, 0.75, 3.75}},
	{"gemini-3.5-flash", Price{1.5, 0.15, 1.5, 9}},
	{"gemini-2.5-flash", Price{0.3, 0.03, 0.3, 2.5}},

	{"deepseek-flash", Price{0.3, 0.006, 0.3, 1.2}},
	{"deepseek-v4-flash", Price{0.3, 0.006, 0.3, 1.2}},
	{"kimi-k3", Price{3, 0.3, 3, 15}},
	{"kimi-k2.6", Price{0.95, 0.16, 0.95, 4}},
	{"kimi-k2.5", Price{0.6, 0.1, 0.6, 3}},
	{"minimax-m2.7", Price{0.3, 0.06, 0.375, 1.2}},
	{"glm-5", Price{1, 0.2, 1, 3.2}},
	{"qwen-plus", Price{0.4, 0.08, 0.5, 1.2}},
}

// speechPrices are those of the models that speak. All that gpt-audio writes counts as sound, and a
// character that tts-1 is given counts as a token.
var speechPrices = []pricedModel{
	{"gpt-audio-1.5", Price{2.5, 2.5, 2.5, 64}},
	{"tts-1", Price{Input: 15}},
}

type pricedModel struct {
	name string
	Price
}

// PerMinute has the prices of the models that are paid by the length of a recording, in US dollars.
var PerMinute = map[string]float64{"gpt-transcribe": 0.0045, "whisper-1": 0.006}
