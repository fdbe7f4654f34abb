package self

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

// changeable lists the keys that an agent may propose to change, with * for any text. A new key is closed until it is listed. The rest
// are secrets and safety rules: who is admitted, what asks, what a command can reach, the addresses to which keys and messages go,
// and system_prompt, which would replace the prompt's rules on outside text.
const changeable = `
provider_profile session_routing busy_mode send_progress send_tool_hints log_level log_format language timezone member_quota_mb
heartbeat.every heartbeat.quiet_hours triggers.*.prompt backups.keep retention.* budget.*
channel_configs.*.reply_to_message channel_configs.*.reply_in_thread channel_configs.*.react_emoji channel_configs.*.bot_names
transcription.model speech.model speech.voice speech.format
memory.extract memory.learn memory.quiet_seconds memory.dream memory.dream_every memory.profile memory.embeddings.model
memory.enabled memory.max_* memory.auto_*
active_profile fallback_profiles model max_tokens max_turns timeout effort prices.*
context_window_tokens auto_compact_threshold_tokens theme vim_mode verbose
profiles.*.label profiles.*.default_model profiles.*.last_model profiles.*.allowed_models profiles.*.vision
profiles.*.context_window_tokens profiles.*.auto_compact_threshold_tokens
vision.model image_generation.provider image_generation.model image_generation.codex_model web.search_provider
lsp_servers.*.disabled mcp_servers.*.disabled mcp_servers.*.timeout_seconds`

func isChangeable(key string) bool {
	return slices.ContainsFunc(strings.Fields(changeable), func(pattern string) bool {
		start, end, varies := strings.Cut(pattern, "*")
		name, starts := strings.CutPrefix(key, start)
		name, ends := strings.CutSuffix(name, end)
		// A name with a dot could stand for a key deeper down, such as a variable in an env.
		return starts && ends && (name != "") == varies && (end == "" || !strings.Contains(name, "."))
	})
}

// judge returns what the user must agree to for a change, or why it is not the agent's to make.
func judge(l lang.Lang, key, before, value string) (string, error) {
	server, isServer := strings.CutPrefix(key, "mcp_servers.")
	switch isServer = isServer && !strings.Contains(server, "."); {
	case !isServer && !isChangeable(key):
		return "", fmt.Errorf("%s is a safety rule or a secret, or has several keys under it, so you cannot set it; "+
			"the owner can, on the console's Settings page or with `config set` in a terminal", key)
	case namesVariable(value):
		return "", errors.New("a value that you set cannot take in a ${VARIABLE}, which may hold a secret")
	case isServer && value != "null":
		if before != "(unset)" {
			return "", errors.New("there is a server of that name; choose another, or set this one to null first")
		}
		return judgeServer(l, server, value)
	}
	return fmt.Sprintf("%s\n%s\n%s", key, l.T("Now: %s", before), l.T("New: %s", value)), nil
}

// namesVariable also looks into JSON, where an escape would hide the dollar sign.
func namesVariable(value string) bool {
	var decoded any
	return strings.Contains(value, "${") || json.Unmarshal([]byte(value), &decoded) == nil && strings.Contains(fmt.Sprint(decoded), "${")
}

func judgeServer(l lang.Lang, name, entry string) (string, error) {
	if err := settings.CheckMCPName(name); err != nil {
		return "", err
	}
	if !json.Valid([]byte(entry)) {
		return "", errors.New("a server's value is a JSON object")
	}
	server := settings.ParseMCPServer("the entry", []byte(entry))
	if err := server.Err(); err != nil {
		return "", err
	}
	var words []string
	for _, name := range slices.Sorted(maps.Keys(server.Env)) {
		words = append(words, name+"="+server.Env[name])
	}
	if len(redact.InEnviron(words))+len(server.Headers) > 0 || server.OAuth.ClientSecret+server.OAuth.PrivateKeyFile != "" {
		return "", errors.New("add the server without its secrets and headers, and then give it those with mcp_auth")
	}
	if server.Type != "stdio" {
		return l.T("Add the MCP server %s. It gets what I pass to its tools, at this address:", name) + "\n" + server.URL, nil
	}
	words = slices.Concat(words, []string{server.Command}, server.Args)
	needsQuotes := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_@/.:=", r)
	}
	for i, word := range words {
		if word == "" || strings.ContainsFunc(word, needsQuotes) {
			words[i] = strconv.Quote(word)
		}
	}
	if server.Dir != "" {
		words = append([]string{"cd", strconv.Quote(server.Dir), "&&"}, words...)
	}
	return l.T("Add the MCP server %s. This program will run whenever I do, outside the sandbox and with all of your rights:", name) + "\n" + strings.Join(words, " "), nil
}
