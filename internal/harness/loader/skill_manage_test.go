//go:build unix

package loader

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/harness/tool"
)

func TestOverHTTPSOnlyInstallingAsksAndAPrivateHostMustBeAllowed(t *testing.T) {
	git, err := exec.LookPath("git")
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("git is not installed")
	}
	h := newFixture(t, map[string]string{"team/src/skills/rain/SKILL.md": "Wet", "team/src/skills/sun/SKILL.md": "Dry", "repo/file": ""})
	for _, args := range []string{"init -qb main", "add .", "-c user.name=t -c user.email=t@example.com commit -qm first"} {
		cmd := exec.Command(git, strings.Fields(args)...)
		cmd.Dir, cmd.Env = h.path("team/src"), h.environment()
		h.must(cmd.Run())
	}
	server := httptest.NewTLSServer(&cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: append(h.environment(), "GIT_PROJECT_ROOT="+h.home, "GIT_HTTP_EXPORT_ALL=1")})
	defer server.Close()
	h.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	h.write(".gitconfig", "[http]\nsslCAInfo = "+h.path("ca.pem"))
	call := func(args string) (tool.Action, string) {
		more := h.in("repo").MoreTools(h.Context())
		manage := more[slices.IndexFunc(more, func(t tool.Tool) bool { return t.Declaration().Name == "skill_manage" })]
		action, err := manage.Prepare(h.Context(), tool.Env{Dir: h.path("repo"), Resolve: h.place("repo").Resolve}, json.RawMessage(args))
		h.must(err)
		return action, fmt.Sprintln(action.Run(h.Context()))
	}
	address := strings.Replace(server.URL, "://", "://me:hunter-2-4417@", 1) + "/team/src/tree/main/skills/rain"
	_, result := call(`{"action": "install", "source": "` + address + `"}`)
	h.has(result, "not a public address")
	h.write(".openharness/settings.json", `{"web": {"allow_private": ["127.0.0.1"]}}`)
	h.reload()
	fetch, result := call(`{"action": "install", "source": "` + address + `"}`)
	if h.has(result, "- rain: Wet"); !fetch.ReadOnly || !fetch.Outside || fetch.Fetches != address {
		t.Errorf("fetching is %+v", fetch)
	}
	install, result := call(`{"action": "install", ` + regexp.MustCompile(`"held": "\w+"`).FindString(result) + `}`)
	h.has(install.Proposal+result, "From "+server.URL+"/team/src @ ", "Installed rain.")
	_, list := call(`{"action": "list"}`)
	h.lacks(list, "hunter", "sun")
	_, result = call(`{"action": "update"}`)
	removal, removed := call(`{"action": "remove", "names": ["rain"]}`)
	h.has(result+removal.Proposal+removed, "up to date", h.path(".ohmo/skills/rain"), "Removed rain.")
}
