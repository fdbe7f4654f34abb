package permit_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/harness/permit"
)

func TestAHostHasOneSpelling(t *testing.T) {
	for written, want := range map[string]string{
		"API.Example.com.": "api.example.com", "*.example.com": "*.example.com", "example.com:08443": "example.com:8443",
		"localhost:5432": "127.0.0.1:5432", "[::ffff:10.0.0.1]:80": "10.0.0.1:80", "[::1]:80": "[::1]:80",
		"bücher.example": "xn--bcher-kva.example", "Registries": permit.Registries,
	} {
		if got, err := permit.ParseHost(written); got != want {
			t.Errorf("%q is %q (%v), want %q", written, got, err, want)
		}
	}
}

func TestAMalformedHostIsRefusedWithAnExample(t *testing.T) {
	for _, written := range []string{
		"", "*", "*.com", "*.co.uk", "*.github.io", "a.*.com", "https://example.com", "example.com/a", "me@example.com", "example.com:0", "example.com:70000",
		"example.com:", "a b.com", "localhost", "127.0.0.1", "127.1:80", "0x7f.0x1:80", "0.0.0.0:80", "10.0.0.0/8", "[fe80::1%eth0]:80", "a.com,b.com",
	} {
		if got, err := permit.ParseHost(written); err == nil || !strings.Contains(err.Error(), ".example.") {
			t.Errorf("%q gave %q, %v", written, got, err)
		}
	}
}

func TestHostsReachOnlyWhatTheyName(t *testing.T) {
	hosts := []string{"a.example", "*.b.example", "c.example:22", "127.0.0.1:5432", permit.Registries}
	for destination, want := range map[string]bool{
		"a.example:443": true, "A.example.:80": true, "x.y.b.example:443": true, "c.example:22": true, "localhost:5432": true, "pypi.org:443": true,
		"a.example:22": false, "x.a.example:443": false, "b.example:443": false, "xb.example:443": false, "a.example.net:443": false,
		"c.example:443": false, "127.0.0.1:5433": false, "127.0.0.2:5432": false, "upload.pypi.org:443": false,
	} {
		if permit.Reaches(hosts, destination) != want {
			t.Errorf("%s is reached: %t", destination, !want)
		}
	}
}

func TestAPermitCoversWhatIsWithinIt(t *testing.T) {
	push := permit.Push{Remote: "origin", URL: "https://git.example/a", Branch: "fix"}
	held := permit.Permit{Folders: []string{"/a/b"}, Hosts: []string{"*.a.example"}, Sites: []string{"b.example"}, Secrets: []string{"KEY"}, Pushes: []permit.Push{push}}
	for _, within := range []permit.Permit{
		{}, {Folders: []string{"/a/b/c"}}, {Hosts: []string{"*.x.a.example"}}, {Sites: []string{"x.a.example", "b.example"}}, {Pushes: []permit.Push{{URL: push.URL, Branch: "fix"}}},
	} {
		if !held.Covers(within) || !held.Covers(held.With(within)) {
			t.Errorf("%+v is not covered", within)
		}
	}
	for _, beyond := range []permit.Permit{
		{Folders: []string{"/a"}},
		{Folders: []string{"/a/bc"}},
		{Hosts: []string{"b.example"}},
		{Hosts: []string{permit.AnyHost}},
		{Hosts: []string{permit.Registries}},
		{Revealed: []string{"KEY"}},
		{Pushes: []permit.Push{{URL: push.URL, Branch: "main"}}},
	} {
		if held.Covers(beyond) || !held.With(beyond).Covers(beyond) {
			t.Errorf("%+v is covered, or cannot be added", beyond)
		}
	}
	if got := held.With(permit.Permit{Folders: []string{"/a"}}).Folders; !reflect.DeepEqual(got, []string{"/a"}) {
		t.Errorf("a wider folder leaves %q", got)
	}
}
