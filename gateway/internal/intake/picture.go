package intake

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
	"github.com/ohmo-dev/ohmo/internal/files/picture"
)

// scaledCopy returns the path of a picture as models take it: the original if that
// fits, or else a copy beside it. The copy's name starts with a dot, as no attachment's does.
func scaledCopy(ctx context.Context, original string) (string, error) {
	file, err := os.Open(original)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	fitted, changed, err := picture.Fit(ctx, file, info.Size())
	if err != nil || !changed {
		return original, err
	}
	path := filepath.Join(filepath.Dir(original), "."+filepath.Base(original)+".scaled."+strings.TrimPrefix(fitted.MediaType, "image/"))
	return path, atomicfile.Write(path, fitted.Data, 0o600)
}
