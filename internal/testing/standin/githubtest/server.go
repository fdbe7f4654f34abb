// Package githubtest stands in for one repository on GitHub: a real git remote
// that demands credentials, and the gh program, which fails the test on any
// command, flag or field that it does not know.
package githubtest

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

const gitProgram = "/usr/bin/git"

// Server is the repository and its site.
type Server struct {
	// Remote is the address to clone, and Bin the folder with gh.
	Remote, Bin string
	Token       string

	t    *testing.T
	root string

	mu      sync.Mutex
	issues  []Issue
	pulls   []*Pull
	checks  func(head string) []Check
	done    []string
	holding map[string]chan struct{}
}

// New starts a server with an empty repository, and logs git and gh in under home.
func New(t *testing.T, home string) *Server {
	t.Helper()
	if _, err := exec.LookPath(gitProgram); err != nil && os.Getenv("CI") != "true" {
		t.Skip("this needs git")
	}
	s := &Server{t: t, root: t.TempDir(), Bin: filepath.Join(home, "bin"), Token: "gho_" + rand.Text(), holding: map[string]chan struct{}{}}
	s.must(os.Mkdir(filepath.Join(s.root, "repo.git"), 0o700))
	s.Git("init", "--bare", "-b", "main")
	mux := http.NewServeMux()
	mux.HandleFunc("/repo.git/", s.serveGit)
	mux.HandleFunc("POST /gh", s.serveGh)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.Remote = server.URL + "/repo.git"
	self, err := os.Executable()
	s.must(err)
	s.must(os.MkdirAll(s.Bin, 0o700))
	s.must(os.Symlink(self, filepath.Join(s.Bin, "gh")))
	for name, content := range map[string]string{
		".gitconfig":       "[user]\nname = Owner\nemail = owner@example.com\n[credential]\nhelper = store\n",
		".git-credentials": strings.Replace(server.URL, "://", "://owner:"+s.Token+"@", 1) + "\n",
		hostsFile:          fmt.Sprintf("%s:\n    oauth_token: %s\n", server.Listener.Addr(), s.Token),
	} {
		s.must(os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700))
		s.must(os.WriteFile(filepath.Join(home, name), []byte(content), 0o600))
	}
	return s
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// Git runs git in the server's own repository, and returns "" if that fails.
func (s *Server) Git(args ...string) string {
	cmd := exec.Command(gitProgram, append([]string{"-c", "user.name=GitHub", "-c", "user.email=github@example.com"}, args...)...)
	cmd.Dir, cmd.Env = filepath.Join(s.root, "repo.git"), []string{"GIT_CONFIG_NOSYSTEM=1"}
	output, err := cmd.Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(output))
}

func (s *Server) serveGit(w http.ResponseWriter, r *http.Request) {
	if _, password, _ := r.BasicAuth(); password != s.Token {
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	backend := &cgi.Handler{Path: gitProgram, Args: []string{"http-backend"}, Env: []string{
		"GIT_PROJECT_ROOT=" + s.root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=owner", "GIT_CONFIG_NOSYSTEM=1",
	}}
	if !strings.HasSuffix(r.URL.Path, "/git-receive-pack") {
		backend.ServeHTTP(w, r)
		return
	}
	answer := httptest.NewRecorder()
	backend.ServeHTTP(answer, r)
	s.record(r, "push")
	w.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
	_, _ = io.Copy(w, answer.Body) // The client may have been killed.
}

// Hold makes the next "push", or a command such as "pr create", take effect and
// never answer. The channel is closed once it has taken effect.
func (s *Server) Hold(what string) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.holding[what] = make(chan struct{})
	return s.holding[what]
}

func (s *Server) record(r *http.Request, what string) {
	s.mu.Lock()
	held := s.holding[what]
	delete(s.holding, what)
	s.done = append(s.done, what)
	s.mu.Unlock()
	if held != nil {
		close(held)
		<-r.Context().Done()
	}
}

// Count returns how often "push", or a command such as "pr create", was tried.
func (s *Server) Count(what string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(s.done), func(done string) bool { return done != what }))
}
