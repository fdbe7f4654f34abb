// Package builtin holds the tools that come with the harness.
package builtin

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelclient"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/lsp"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/webclient"
)

// Core returns the tools that are always declared. Their order is fixed, since
// it is part of the prompt that providers cache.
func Core() []tool.Tool {
	return []tool.Tool{
		tool.New("bash", shellDoc(), prepareBash),
		tool.New("read_file", readDoc, prepareRead),
		tool.New("write_file", writeDoc, prepareWrite),
		tool.New("edit_file", editDoc, prepareEdit),
		pathAlias{tool.New("glob", globDoc, prepareGlob)},
		tool.New("grep", grepDoc, prepareGrep),
		tool.New("ask_user_question", askDoc, prepareAsk),
	}
}

// Extra returns the further tools, in a fixed order. The first two are always declared, and
// tool_search finds the rest. It starts and contacts nothing. Conversations can share the tools.
// stop ends their language servers, and lsp fails from then on.
func Extra(s *settings.Settings, moreLanguages func() []lsp.Language) (tools []tool.Tool, stop func()) {
	web, servers := webTools{webclient.New(s.Web())}, lsp.NewPool(s.LanguageServers())
	servers.More = moreLanguages
	tools = []tool.Tool{
		WebFetch{tool.New("web_fetch", webFetchDoc, web.prepareFetch), web},
		tool.New("web_search", webSearchDoc, web.prepareSearch),
		tool.New("notebook_edit", notebookDoc, prepareNotebook),
		tool.New("todo_write", todoDoc, prepareTodo),
		tool.New("lsp", lspDoc, lspTool{servers}.prepare),
		tool.New("brief", briefDoc, prepareBrief),
		tool.New("sleep", sleepDoc, prepareSleep),
	}
	tools = append(tools, worktreeTools()...)
	if vision, ok := s.Vision(); ok {
		connect := sync.OnceValues(func() (model.Provider, error) { return modelclient.New(vision) })
		tools = append(tools, tool.New("image_to_text", visionDoc, visionTool{connect}.prepare))
	}
	if services := s.ImageGeneration(); len(services) > 0 {
		tools = append(tools, tool.New("image_generation", imageDoc, imageTool{services}.prepare))
	}
	return tools, servers.Close
}

// summaryLength bounds the model's own text in a progress line.
const summaryLength = 60

func valueOr[T any](optional *T, fallback T) T {
	if optional == nil {
		return fallback
	}
	return *optional
}

func checkRange(field string, value, highest int) error {
	return checkBetween(field, value, 1, highest)
}

func checkBetween[N int | float64](field string, value, lowest, highest N) error {
	if value < lowest || value > highest {
		return fmt.Errorf("invalid arguments: %q must be from %v to %v, not %v", field, lowest, highest, value)
	}
	return nil
}

// checkChoice returns an error unless value is empty or one of choices.
func checkChoice(field, value string, choices ...string) error {
	if value != "" && !slices.Contains(choices, value) {
		return fmt.Errorf("invalid arguments: %q must be one of %s, not %q", field, strings.Join(choices, ", "), value)
	}
	return nil
}

func emptyField(field string) error {
	return fmt.Errorf("invalid arguments: %q must not be empty", field)
}
