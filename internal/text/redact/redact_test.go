package redact

import (
	"slices"
	"testing"
)

func TestSecretsAreMaskedAndPlaceholdersAreNot(t *testing.T) {
	var s Secrets
	s.Add("sk-test", "sk-test-longer\n", "postgres", "", "none")
	if got, want := s.Remove("sk-test-longer, sk-test, postgres, none"), "[redacted], [redacted], postgres, none"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := s.RemoveSoFar("the key is sk-te"), "the key is "; got != want {
		t.Errorf("while streaming got %q, want %q", got, want)
	}
}

func TestChildrenInheritNoSecrets(t *testing.T) {
	var s Secrets
	s.Add("Hunter-22")
	kept := []string{"PATH=/bin", "TOKENIZERS_PARALLELISM=false", "SSH_AUTH_SOCK=/run/agent"}
	environ := append([]string{"GH_TOKEN=x", "ACME_API_KEY=x", "PGPASSWORD=x", "AWS_SECRET_ACCESS_KEY=x", "DSN=db://me:Hunter-22@h"}, kept...)
	if got := s.Scrub(environ); !slices.Equal(got, kept) {
		t.Errorf("got %q, want %q", got, kept)
	}
}

func TestAPasswordIsFoundInBothItsForms(t *testing.T) {
	if got, want := InURL("postgres://me:p%40ss@db/x"), []string{"p@ss", "p%40ss"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
