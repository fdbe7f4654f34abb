package builtin_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/harness/permission"
)

func TestGopls(t *testing.T) {
	path := filepath.Dir(need(t, "gopls")) + string(filepath.ListSeparator) + filepath.Dir(need(t, "go"))
	p := newPlace(t, map[string]string{
		"my app/go.mod":                "module tides\n\ngo 1.22\n",
		"my app/port.go":               "package tides\n\n// Port is a harbour.\ntype Port struct{ Name string }\n\n// Depth is in metres.\nfunc (p *Port) Depth() int { return hidden }\n",
		"my app/use.go":                "package tides\r\n\r\nvar wave, deep = \"🌊\", new(Port).Depth()\r\n",
		"my app/secret.go":             "package tides\n\nconst hidden = 1234\n\nvar _ Port\n",
		"../.config/go/telemetry/mode": "off", "../Library/Application Support/go/telemetry/mode": "off",
	}).withExtra("{}")
	p.env.Environ = []string{"HOME=" + p.path(".."), "PATH=" + path, "GOPROXY=off", "GOTOOLCHAIN=local", "CGO_ENABLED=0"}
	p.env.Resolve = permission.Policy{Home: p.path(".."), Closed: []string{p.path("my app/secret.go")}}.Resolver(p.env.Dir)
	ask := func(operation, file string, a args) args {
		a["operation"], a["file_path"] = operation, "my app/"+file
		return a
	}

	p.want("lsp", args{"operation": "workspace_symbol", "query": "Depth"}, "my app/port.go:7:16: method Port.Depth in tides")
	p.want("lsp", ask("document_symbol", "port.go", args{}),
		"my app/port.go:4:6: struct Port struct{...}\nmy app/port.go:4:19: field Port.Name string\nmy app/port.go:7:16: method (*Port).Depth func() int")
	definition := "my app/port.go:7:16: func (p *Port) Depth() int { return hidden }"
	p.want("lsp", ask("go_to_definition", "use.go", args{"symbol": "Depth"}), definition)
	p.want("lsp", ask("go_to_definition", "use.go", args{"line": 3, "character": 33}), definition)
	p.want("lsp", ask("find_references", "port.go", args{"symbol": "Port.Depth"}), definition+"\nmy app/use.go:3:33: var wave, deep = \"🌊\", new(Port).Depth()")
	if out, err := p.run(t.Context(), "lsp", ask("hover", "use.go", args{"symbol": "Port", "line": 3})); !strings.Contains(out, "Port is a harbour.") {
		t.Errorf("hover gave %q, %v", out, err)
	}
	p.wantError("lsp", ask("hover", "use.go", args{"symbol": "Dep"}), "not in this file")
	p.wantError("lsp", ask("hover", "use.go", args{"line": 99}), "no line 99")

	// Nothing of a closed file comes back.
	p.want("lsp", args{"operation": "workspace_symbol", "query": "hidden"}, "(nothing found)")
	p.want("lsp", ask("hover", "port.go", args{"symbol": "hidden"}), "(nothing found)")

	// The server learns of files that change between calls.
	p.write("my app/use.go", "package tides\n")
	p.write("my app/new.go", "package tides\n\nvar f = (*Port).Depth\n")
	p.want("lsp", ask("find_references", "port.go", args{"symbol": "Depth"}), definition+"\nmy app/new.go:3:17: var f = (*Port).Depth")
}

func TestAMissingLanguageServerIsNamed(t *testing.T) {
	p := newPlace(t, map[string]string{"a.py": "", "a.zig": ""}).withExtra("{}")
	p.env.Environ = nil
	outline := args{"operation": "document_symbol", "file_path": "a.py"}
	p.wantError("lsp", outline, "install pyright-langserver or pylsp")
	p.wantError("lsp", args{"operation": "document_symbol", "file_path": "a.zig"}, "lsp_servers")
	if action, err := p.prepare("lsp", outline); err != nil || !action.Host || !action.ReadOnly {
		t.Errorf("%+v, %v", action, err)
	}
}
