package wire

import (
	"net/http"
	"regexp"
	"strconv"
	"sync"
	"time"

	"github.com/ohmo-dev/ohmo/harness/model"
)

// noImagePhrases are how llama.cpp, Ollama, vLLM, OpenRouter, OpenAI and DeepSeek say that a model takes no pictures.
var noImagePhrases = []string{
	"image input is not supported", "missing data required for image input", "does not support image", "not a multimodal model",
	"no endpoints found that support image", "image_url is only supported", "unknown variant `image_url`",
}

func (p *problem) says(phrases ...string) bool { return containsAny(p.words, phrases...) }

func (p *problem) kind() model.Failure {
	says := p.says
	switch {
	case says(noImagePhrases...), p.wantsResponses():
		return model.Refused
	case p.allowance() > 0:
		return model.TooLong
	// The word "quota" alone is not enough: Gemini uses it for its limit per minute.
	case p.status == http.StatusPaymentRequired, p.isDailyQuota(),
		says("insufficient_quota", "exceeded_current_quota", "billing_hard_limit", "billing_error", "insufficient balance", "credit balance", "arrearage",
			"余额不足", "usage_limit_reached", "usage_limit_exceeded", "usage_not_included", "api usage limits", "spend limit", "spend_limit"):
		return model.OutOfQuota
	case p.status == http.StatusTooManyRequests, (p.status == 0 || p.status == http.StatusRequestEntityTooLarge) && says("rate_limit", "rate limit"):
		return model.RateLimited
	case p.status == http.StatusRequestEntityTooLarge,
		says("context_length", "context length", "context window", "context size", "context limit", "prompt is too long", "prompt too long", "input is too long",
			"input token count", "range of input length", "exceeded model token limit", "max_prompt_tokens", "prompt exceeds max length",
			"maximum prompt length", "reduce the length of the messages", "maximum allowed input length"):
		return model.TooLong
	// Local servers give status 500 to requests that will never work: one that the chat template
	// rejects, or one with a picture that cannot be read.
	case says("must alternate", "raise_exception", "jinja"), p.status == http.StatusInternalServerError && says("image"):
		return model.Refused
	case p.status >= 500, p.status == http.StatusRequestTimeout, p.status == http.StatusConflict:
		return model.Unavailable
	case p.status == http.StatusNotFound, p.isRetired(),
		says("model_not_found", "model_not_supported", "model is not supported", "model not exist", "model does not exist", "unknown model",
			"invalid model", "not a valid model", "has no provider supported"):
		return model.UnknownModel
	case p.status == http.StatusUnauthorized, p.status == http.StatusForbidden,
		says("invalid_api_key", "invalid api key", "api key not valid", "valid api key", "authentication_error", "_invalid_user", "_user_not_eligible"):
		return model.Unauthorized
	case p.status == 0 && !says("invalid_", "unsupported_", "_policy", "image_"):
		return model.Unavailable
	}
	return model.Refused
}

func (p *problem) isRetired() bool {
	return p.status == http.StatusGone || p.says("decommissioned", "end of life")
}

// isDailyQuota reads the id of Gemini's quota, which comes with a delay of seconds all the same.
func (p *problem) isDailyQuota() bool { return p.says("perdayper") }

// wantsResponses reports whether the model takes this request only in the Responses format.
func (p *problem) wantsResponses() bool {
	return p.says("use /v1/responses", "only supported in v1/responses", "not accessible via the /chat/completions")
}

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	allowancePattern = pattern(`request too large .* per min.*limit (\d+)`)
	requestedPattern = pattern(`requested (\d+)`)
	windowPattern    = pattern(`(?:maximum context length is |available context size \()(\d+) tokens`)
	delayPattern     = pattern(`(?:"retrydelay":\s*"|(?:try again|retry) in )((?:[\d.]+(?:ms|[hms]))+)\b`)
)

// find returns what a pattern's group matches in the service's words.
func (p *problem) find(pattern func() *regexp.Regexp) string {
	if match := pattern().FindStringSubmatch(p.words); match != nil {
		return match[1]
	}
	return ""
}

func (p *problem) number(pattern func() *regexp.Regexp) int {
	n, _ := strconv.Atoi(p.find(pattern)) // Without a number, it is not known.
	return n
}

// allowance is an account's tokens a minute, if this one request is over it. Waiting does not help then.
func (p *problem) allowance() int { return p.number(allowancePattern) }

// delay is the wait that the body asks for, as Gemini's does.
func (p *problem) delay() time.Duration {
	if p.isDailyQuota() {
		return 0
	}
	wait, _ := time.ParseDuration(p.find(delayPattern)) // Without a delay, none is asked for.
	return wait
}
