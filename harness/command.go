package harness

import (
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/process"
)

// runCommand is a call's tool.Env.Sandbox.
func (r *run) runCommand(ctx context.Context, a *attachments, line, dir string, live io.Writer) (string, error) {
	policy := r.Policy.ForCommand(line, a.private)
	enforcer, ok := r.Sandbox.(Enforcer)
	if !ok {
		return r.Sandbox.Runner(policy, r.Dir, r.Environ)(ctx, line, dir, live)
	}
	c := a.command
	c.Line, c.Dir, c.Live, c.Policy, c.WorkDir, c.Environ, c.Group = line, dir, live, policy, r.Dir, r.Environ, r.Group
	result, err := enforcer.Enforce(ctx, c)
	a.reached = append(a.reached, result.Reached...)
	if slices.ContainsFunc(result.Reached, isOutsideHost) {
		a.outside.Store(true)
	}
	return result.Output + r.unnamedSecrets(ctx, c), err
}

// readsVariable finds a variable's name in shell, Python, JavaScript and Go.
var readsVariable = regexp.MustCompile(`(?:\$\{?|\benv\.|(?i:env|environ|environ\.get)[\[(]\\?["'])([A-Z][A-Z0-9_]*)`)

// unnamedSecrets tells the model of the stored secrets that a command reads but was not given. Their
// variables are empty, which a server's refusal would not tell it.
func (r *run) unnamedSecrets(ctx context.Context, c Command) (notes string) {
	const mostLookups = 10
	var seen []string
	for _, secret := range c.Secrets {
		seen = append(seen, secret.Name)
	}
	for _, match := range readsVariable.FindAllStringSubmatch(c.Line, mostLookups) {
		name := match[1]
		if r.Secret == nil || slices.Contains(seen, name) || strings.Contains(c.Line, name+"=") || process.Getenv(c.Environ, name) != "" {
			continue
		}
		seen = append(seen, name)
		if _, err := r.Secret(ctx, name); err == nil {
			notes += fmt.Sprintf("\n[%s was not set: a command gets a stored secret only if its call names it in `secrets`.]", name)
		}
	}
	return notes
}

// isOutsideHost reports whether strangers may have written what a host answers. What a package
// manager prints of a registry's answer is its own text.
func isOutsideHost(host string) bool {
	return !permit.Reaches([]string{permit.Registries}, host) && !strings.HasPrefix(host, "127.0.0.1:")
}

// confined is a call's tool.Env.Confined.
func (r *run) confined() *tool.Confined {
	enforcer, ok := r.Sandbox.(Enforcer)
	if !ok {
		return nil
	}
	// The server outlives the call, and must not keep its transcript in memory.
	base := Command{Policy: r.Policy.ForCommand("", nil), WorkDir: r.Dir, Environ: r.Environ}
	return &tool.Confined{
		Rights: fmt.Sprint(base.Policy.Supervised, base.Policy.Roots),
		Serve: func(ctx context.Context, line, dir string, stdin, stdout *os.File) (string, error) {
			c := base
			if c.Line, c.Dir, c.Stdin, c.Stdout = line, dir, stdin, stdout; enforcer.Plan(ctx, c).Enforces >= FoldersOnly {
				c.Permit = &permit.Permit{}
			}
			result, err := enforcer.Enforce(ctx, c)
			return result.Output, err
		},
	}
}
