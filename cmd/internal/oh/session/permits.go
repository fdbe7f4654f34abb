package session

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/internal/commands/common"
	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
)

// grantsFile is what the user allows until they revoke it.
type grantsFile struct {
	Grants  []permission.Grant `json:"grants"`
	Permits []permit.Permit    `json:"permits,omitempty"`
}

func (f *grantsFile) add(p permit.Permit, grants []permission.Grant) {
	f.Grants = append(slices.DeleteFunc(f.Grants, func(g permission.Grant) bool { return slices.Contains(grants, g) }), grants...)
	if !p.IsZero() {
		f.Permits = append(slices.DeleteFunc(f.Permits, p.Covers), p)
	}
}

func (s *Session) lasting() (file grantsFile, _ error) {
	loaded, err := s.runtime.Settings()
	if err != nil {
		return file, err
	}
	data, err := os.ReadFile(loaded.GrantsFile())
	if errors.Is(err, os.ErrNotExist) {
		return file, nil
	}
	if err = cmp.Or(err, json.Unmarshal(data, &file)); err != nil {
		return grantsFile{}, fmt.Errorf("%s cannot be read (%w); mend or delete it", loaded.GrantsFile(), err)
	}
	return file, nil
}

func (s *Session) changeLasting(change func(*grantsFile)) error {
	loaded, err := s.runtime.Settings()
	file, readErr := s.lasting()
	if err := cmp.Or(err, readErr); err != nil {
		return err
	}
	change(&file)
	data, err := json.MarshalIndent(file, "", "  ")
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(loaded.GrantsFile()), 0o700)); err != nil {
		return err
	}
	return atomicfile.Write(loaded.GrantsFile(), data, 0o600)
}

// Permits implements [harness.PermitHolder].
func (t *thread) Permits(context.Context) (task permit.Permit, lasting []permit.Permit, err error) {
	file, err := t.s.lasting()
	t.s.locked(func() { task = *t.permit })
	return task, file.Permits, err
}

// permitList implements [common.Permits].
type permitList struct{ *Session }

func (s permitList) Add(p permit.Permit) error {
	return s.changeLasting(func(file *grantsFile) { file.add(p, nil) })
}

func (s permitList) List() (listed []common.Permit, _ error) {
	file, err := s.lasting()
	for _, p := range file.Permits {
		listed = append(listed, common.Permit{Permit: p, Lasts: true, Revoke: func() error {
			return s.changeLasting(func(now *grantsFile) {
				now.Permits = slices.DeleteFunc(now.Permits, func(other permit.Permit) bool { return p.Covers(other) && other.Covers(p) })
			})
		}})
	}
	s.locked(func() {
		held := []*permit.Permit{s.main.permit}
		for _, t := range s.tasks {
			if t.task.State == work.Running && !slices.Contains(held, t.permit) {
				held = append(held, t.permit)
			}
		}
		for _, shared := range slices.DeleteFunc(held, (*permit.Permit).IsZero) {
			p := *shared
			listed = append(listed, common.Permit{Permit: p, Keep: func() error { return s.Add(p) }, Revoke: func() error {
				s.locked(func() { *shared = permit.Permit{} })
				return nil
			}})
		}
	})
	for i := range listed {
		listed[i].ID = strconv.Itoa(i + 1)
	}
	return listed, err
}
