package redact

import (
	"strings"
	"testing"
)

func TestCopyMasksASecretWhereverAChunkEnds(t *testing.T) {
	var s Secrets
	s.Add("key-123", "key-123-and-more")
	for before := chunkBytes - 40; before <= chunkBytes; before++ {
		var out strings.Builder
		start := strings.Repeat("x", before)
		err := s.Copy(&out, strings.NewReader(start+"key-123-and-more key-123."))
		if got := strings.TrimPrefix(out.String(), start); err != nil || got != Mask+" "+Mask+"." {
			t.Fatalf("after %d bytes: %.60q, %v", before, got, err)
		}
	}
}
