package atomicfile

import (
	"io"
	"os"
)

// Stream is [Write] for a private file whose content is too large to hold: fill writes it.
func Stream(path string, fill func(io.Writer) error) error {
	return write(path, nil, 0o600, func(temp *os.File) error { return fill(temp) })
}
