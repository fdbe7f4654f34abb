package permission

import "github.com/ohmo-dev/ohmo/harness/tool"

// checkInput judges what is typed into a running command. Whatever would deny the text as a command
// denies it. But the program may not be a shell, so nothing that allows such a command allows it.
func (p Policy) checkInput(toolName, workDir string, a tool.Action) Verdict {
	text := a.Input.Text
	a.Input = nil
	asCall := p.Check(toolName, workDir, a)
	a.Command = text
	v := p.Check(toolName, workDir, a)
	if v.Effect == Allow && asCall.Effect != Allow || v.Effect == Ask && len(v.Secrets)+len(v.Private) == 0 {
		v.Effect = asCall.Effect
	}
	v.Needs, v.Permittable = nil, false
	return v
}
