package permission

import (
	"testing"

	"github.com/ohmo-dev/ohmo/harness/tool"
)

func TestToolListsTakeClaudeCodesRules(t *testing.T) {
	home := tree(t)
	work := home + "/work"
	run := func(line string) call { return call{name: "bash", Action: tool.Action{Command: line, Dir: work}} }
	edit := func(name, path string) call { return call{name: name, Action: tool.Action{Path: home + path}} }
	fetch := func(address string) call { return call{name: "web_fetch", Action: tool.Action{Fetches: address}} }
	for _, tc := range []struct {
		entry string
		// A call in doubt is neither allowed by the entry, nor let past it as a denial.
		covered, inDoubt, other []call
	}{
		{"Bash", []call{run("touch $(id)")}, []call{{name: "task_create", Action: tool.Action{Command: "touch a"}}}, []call{{name: "grep"}}},
		{
			"Bash(git add:*)",
			[]call{run("git add"), run("git 'add' a && git add b"), run("cd a && git add .")},
			[]call{run("git add a; touch b"), run("git add $(id)"), run("git add a > b"), run("sudo git add a"), run("'git add' a")},
			[]call{run("git addx"), run("touch 'git add'"), run("git commit")},
		},
		{"Bash(npm run test)", []call{run("npm run test")}, nil, []call{run("npm run test a")}},
		{"Bash(git * main)", []call{run("git push origin main")}, []call{run("git -c a=b push main")}, []call{run("git push")}},
		{"Bash(find *)", []call{run("find -newer a")}, []call{run("find . -exec id ';'")}, nil},
		{"Bash(npx:*)", []call{run("npx tsc")}, nil, nil},
		{"Write", []call{edit("write_file", "/a")}, nil, []call{edit("edit_file", "/a")}},
		{"Edit(/docs/**)", []call{edit("edit_file", "/work/docs/a/b")}, nil, []call{edit("edit_file", "/docs/a"), edit("edit_file", "/work/docs2")}},
		{"Edit(*.md)", []call{edit("edit_file", "/work/a/b.md")}, nil, []call{edit("edit_file", "/b.md")}},
		{"Edit(~/notes)", []call{edit("edit_file", "/notes/a")}, nil, []call{edit("edit_file", "/work/notes/a")}},
		{
			"WebFetch(domain:a.test)",
			[]call{fetch("https://A.test.:8/x")},
			[]call{fetch("http://b.a.test")},
			[]call{fetch("https://a.test@b.test"), fetch("https://ba.test/a.test")},
		},
		{"mcp__files", []call{{name: "mcp__files__read"}}, nil, []call{{name: "mcp__files2__read"}}},
		{"mcp__files__*", []call{{name: "mcp__files__read"}}, nil, []call{{name: "mcp__files2__read"}}},
		{"Task(Explore)", nil, []call{{name: "agent"}}, nil},
	} {
		list := []string{tc.entry}
		policies := []Policy{{Rules: Rules{AllowedTools: list}}, {Rules: Rules{DeniedTools: list}}, {Limits: [][]string{{"*"}, list}}}
		for want, calls := range map[[3]Effect][]call{{Allow, Deny, Ask}: tc.covered, {Ask, Deny, Deny}: tc.inDoubt, {Ask, Ask, Deny}: tc.other} {
			for _, c := range calls {
				for i, p := range policies {
					p.Home = home
					if v := p.Check(c.name, work, c.Action); v.Effect != want[i] {
						t.Errorf("%s in list %d, %s %s%s%s: got %+v, want effect %d", tc.entry, i, c.name, c.Command, c.Path, c.Fetches, v, want[i])
					}
				}
			}
		}
	}
}

func TestADeniedReadClosesThePath(t *testing.T) {
	p := Policy{Home: tree(t), Rules: Rules{DeniedTools: []string{"Read(./.env)", "Read(secrets/**)", "Read(*.pem)"}}}
	wantPaths(t, p, []string{".env.example", "a/.env", "../b.pem"}, []string{".env", "secrets/a/b", "a/b.pem"})
	wantLines(t, p, "Read(./.env)", []string{"cat a"}, []string{"cat .env"})
}

func TestMayUseIsFalseOnlyIfEveryCallIsRefused(t *testing.T) {
	p := Policy{
		Rules:  Rules{DeniedTools: []string{"Edit", "Read(./.env)", "Bash(rm:*)", "mcp__mail"}},
		Limits: [][]string{{"Read", "Write", "Grep", "Bash(git add:*)", "mcp__*"}, {"Read", "Write", "Glob", "Bash", "mcp__*"}},
	}
	for name, want := range map[string]bool{
		"read_file": true, "bash": true, "mcp__files__read": true, "write_file": false, "grep": false, "glob": false, "mcp__mail__send": false,
	} {
		if p.MayUse(name) != want {
			t.Errorf("MayUse(%s) is not %t", name, want)
		}
	}
}
