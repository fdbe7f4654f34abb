package atomicfile

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Lock keeps out the other processes and goroutines that lock path, until unlock is called.
// It makes a missing folder, for this user alone.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, fmt.Errorf("lock %s against other editors: %w", path, err)
	}
	return func() { _ = lock.Close() }, nil
}

// WriteJSON is [Write] for a private file that holds value, indented. It makes a missing folder as [Lock] does.
func WriteJSON(path string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	return Write(path, append(data, '\n'), 0o600)
}
