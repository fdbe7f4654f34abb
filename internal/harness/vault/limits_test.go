package vault

import (
	"fmt"
	"strings"
	"testing"
)

func TestAPersonMayReachEachLimitAndNotPassIt(t *testing.T) {
	v := Open(t.TempDir())
	err := v.rewrite(func(c *contents) error {
		for i := range 199 {
			c.Secrets = append(c.Secrets, Secret{Name: fmt.Sprint("OLD_", i)})
		}
		for i := range 19 {
			c.Accounts = append(c.Accounts, Account{Name: fmt.Sprint("old", i)})
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	try := func(name string, bytes, hosts int) error {
		s := Secret{Name: name, Value: strings.Repeat("a", bytes)}
		for i := range hosts {
			s.Hosts = append(s.Hosts, fmt.Sprint("h", i, ".example.com"))
		}
		_, err := v.Set(s)
		return err
	}
	for i, c := range []struct {
		err  error
		want string
	}{
		{try("LAST", 32<<10+1, 20), "over 32 KB"},
		{try("LAST", 32<<10, 21), "20 hosts"},
		{try("LAST", 32<<10, 20), "<nil>"},
		{try("MORE", 1, 1), "200 secrets"},
		{try("LAST", 1, 1), "<nil>"},
		{v.SetAccount(Account{Name: "last"}), "<nil>"},
		{v.SetAccount(Account{Name: "more"}), "20 accounts"},
	} {
		if !strings.Contains(fmt.Sprint(c.err), c.want) {
			t.Errorf("try %d gave %v, want %s", i, c.err, c.want)
		}
	}
	if kept := len(v.Values(Owner)); kept != 220 {
		t.Errorf("%d are kept", kept)
	}
}
