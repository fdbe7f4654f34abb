// Package permits lists, keeps and revokes permits, for /permit and the console.
package permits

import (
	"errors"
	"slices"
	"strconv"

	"github.com/ohmo-dev/ohmo/gateway/internal/commands"
	"github.com/ohmo-dev/ohmo/gateway/internal/feature"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/schedule"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/internal/commands/common"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// Service offers /permit.
type Service struct{}

// Register adds /permit.
func (Service) Register(r *feature.Registry) {
	r.Commands = append(r.Commands, func(l lang.Lang) []commands.Handler {
		return []commands.Handler{slash.Handle(serve, common.PermitCommand(l))}
	})
}

func serve(r *commands.Request) (string, error) {
	if r.Message.Group {
		return r.T("Permits name private folders, so send me /permit in private."), nil
	}
	return common.ManagePermits(r.Input, View{r.Tx, r.Sender, r.Lang})
}

// View is the permits that one person may see and change: their own or, for the owner, everyone's.
type View struct {
	Tx     *store.Tx
	Person store.Person
	Lang   lang.Lang
}

// List implements [common.Permits]. A job's permit stands for that of its run.
func (v View) List() (listed []common.Permit, _ error) {
	rows, err := v.Tx.Permits(v.Person.ID, v.Person.Owner)
	if err != nil {
		return nil, err
	}
	holders := []store.Person{v.Person}
	if v.Person.Owner {
		holders, err = v.Tx.People()
	}
	for _, holder := range holders {
		jobs, jobsErr := schedule.Of(v.Tx, holder)
		err = errors.Join(err, jobsErr)
		for _, job := range jobs {
			if !job.Permit.IsZero() && !job.Next.IsZero() {
				runs := slices.DeleteFunc(slices.Clone(rows), func(p store.Permit) bool { return p.Schedule != job.ID })
				rows = slices.DeleteFunc(rows, func(p store.Permit) bool { return p.Schedule == job.ID })
				listed = append(listed, v.ofJob(job, holder, runs))
			}
		}
	}
	for _, row := range rows {
		listed = append(listed, v.ofRow(row))
	}
	return listed, err
}

func (v View) nameOf(id, name string) string {
	if id == v.Person.ID {
		return ""
	}
	return name
}

func (v View) ofRow(row store.Permit) common.Permit {
	p := common.Permit{
		Permit: row.Permit, ID: strconv.FormatInt(row.ID, 10), For: v.nameOf(row.Person, row.PersonName), Lasts: row.Lasts(),
		Revoke: func() error { return v.Tx.RevokePermit(row) },
	}
	if v.Person.Owner && !row.Lasts() {
		p.Keep = func() error { return v.Tx.KeepPermit(row) }
	}
	return p
}

func (v View) ofJob(job schedule.Schedule, holder store.Person, runs []store.Permit) common.Permit {
	return common.Permit{
		Permit: job.Permit, ID: "j" + strconv.FormatInt(job.ID, 10), Job: job.Name, For: v.nameOf(holder.ID, holder.Name),
		Revoke: func() error {
			s, err := schedule.Lock(v.Tx, job.ID)
			if s == nil {
				return err
			}
			s.Permit, s.Consented = permit.Permit{}, false
			for _, run := range runs {
				err = errors.Join(err, v.Tx.RevokePermit(run))
			}
			return errors.Join(err, schedule.Save(v.Tx, s))
		},
	}
}

// Add implements [common.Permits].
func (v View) Add(p permit.Permit) error {
	if !v.Person.Owner {
		return slash.Refusal(v.Lang.T("Only the owner can allow this always."))
	}
	return v.Tx.AddPermit(store.Permit{Permit: p, Person: v.Person.ID})
}
