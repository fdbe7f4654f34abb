//go:build !linux

package sandbox

import "errors"

func findLandlock([]string) (backend, error) { return nil, errors.New("only Linux has it") }
