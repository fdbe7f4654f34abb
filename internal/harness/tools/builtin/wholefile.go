package builtin

import (
	"fmt"
	"io"

	"github.com/ohmo-dev/ohmo/harness/tool"
)

// readWhole returns a regular file of at most limit bytes, if the rules leave it open.
func readWhole(env tool.Env, written string, limit int) ([]byte, error) {
	path, err := env.Resolve(written)
	if err != nil {
		return nil, err
	}
	file, err := openRegular(path)
	if err != nil {
		return nil, failure("read", written, err)
	}
	defer file.Close()
	data, err := readAtMost(file, limit)
	if err != nil {
		return nil, failure("read", written, err)
	}
	return data, nil
}

func readAtMost(source io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(source, int64(limit)+1))
	if err == nil && len(data) > limit {
		return nil, fmt.Errorf("it is over the limit of %d MB", limit>>20)
	}
	return data, err
}
