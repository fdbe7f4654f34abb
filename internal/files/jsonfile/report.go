package jsonfile

import (
	"errors"
	"slices"
	"strings"
)

// Report is what Decode found wrong with a file.
type Report struct {
	file     *File
	faults   []fault
	warnings []string
	idle     []string
}

type fault struct {
	key Key
	err error
}

func (f fault) under(key Key) bool {
	return len(f.key) >= len(key) && slices.EqualFunc(f.key[:len(key)], key, strings.EqualFold)
}

// Err returns the faults, one to a line, except those under the keys not in use.
func (r *Report) Err(unused ...Key) error {
	return r.join(func(f fault) bool { return !slices.ContainsFunc(unused, f.under) })
}

// ErrAt returns the faults at or under key.
func (r *Report) ErrAt(key ...string) error {
	return r.join(func(f fault) bool { return f.under(key) })
}

func (r *Report) join(keep func(fault) bool) error {
	var errs []error
	for _, f := range r.faults {
		if keep(f) {
			errs = append(errs, f.err)
		}
	}
	return errors.Join(errs...)
}

// Warnings lists the keys that are unknown, overridden or without effect, and the faults that the
// caller let pass.
func (r *Report) Warnings() []string {
	warnings := slices.Clone(r.warnings)
	for _, f := range r.faults {
		warnings = append(warnings, f.err.Error())
	}
	if len(r.idle) > 0 {
		warnings = append(warnings, r.file.path+": this version does not use "+strings.Join(r.idle, ", "))
	}
	return warnings
}
