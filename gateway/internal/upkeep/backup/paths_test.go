package backup

import "testing"

func TestOnlyWholePathsAreMoved(t *testing.T) {
	// A backup of release 0.2 names only its workspace.
	mover := newPathMover(Manifest{Folders: Folders{Workspace: "/home/al/.ohmo"}}, Folders{Workspace: "/srv/ohmo", Home: "/home/al/new"})
	for text, want := range map[string]string{
		"/home/al":                                    "/home/al/new",
		"It is in /home/al/.ohmo.":                    "It is in /srv/ohmo.",
		"cp /home/al/.ohmo/work/a '/home/al/b'":       "cp /srv/ohmo/work/a '/home/al/new/b'",
		"/home/al/.ohmo-old":                          "/home/al/new/.ohmo-old",
		"/home/alice /home/al.bak /mnt/home/al":       "",
		"rsync --delete . nas:/home/al/ file:/home/x": "",
	} {
		if want == "" {
			want = text
		}
		if got := mover.Text(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
		if got, want := mover.JSON(escape("\n"+text)), escape("\n"+want); got != want {
			t.Errorf("in JSON, %q became %s, want %s", text, got, want)
		}
	}
}
