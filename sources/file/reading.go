package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"runnel/internal/health"
	"runnel/internal/journal"
	"runnel/internal/rowfile"
	"runnel/sources"
)

const (
	// A look follows one that found something after shortPause, and the pauses then grow to longPause.
	shortPause, longPause = 100 * time.Millisecond, time.Second
	// These lengthen a pause so that a large folder, or text that must be read again to get to its end, takes little of a core.
	pausePerName, pausePerByte = 500 * time.Microsecond, 100 * time.Nanosecond
)

// mode is when files are read.
type mode int

const (
	once mode = iota
	// again reads a file, or those of a folder that have changed, from the start at each interval.
	again
	following
)

// reading is a running source.
type reading struct {
	*job
	*sources.Pump
	batch   journal.Batch
	records []*record
	lastKey uint64
	begun   bool
	started time.Time
	// tookFile says that one has been deleted or moved.
	tookFile bool
	checker  *checker
	// awaited has since when each file has been given time to finish a change.
	awaited map[stamp]time.Time

	// The rest is of the current look.
	mode mode
	// busy says that something had changed, and waiting that a file is to be looked at again soon.
	busy, waiting bool
	problems      problems
	// rest is the least pause that its work calls for.
	rest time.Duration
}

// problems keeps a status short.
type problems struct {
	first error
	count int
}

func (p *problems) add(err error) {
	if err != nil {
		p.first, p.count = cmp.Or(p.first, err), p.count+1
	}
}

func (p *problems) err() error {
	if p.count > 1 {
		return fmt.Errorf("%w (and %d more)", p.first, p.count-1)
	}
	return p.first
}

func (r *reading) run(ctx context.Context, pump *sources.Pump) {
	r.Pump, r.started = pump, time.Now()
	if err := r.restore(); err != nil {
		r.Report(fmt.Errorf("how far the files have been read is not known: %w", err))
		return
	}
	if r.ActionAfterRead != keep {
		if !r.becomeTaker(ctx) {
			return
		}
		defer r.takers.Delete(r.pattern)
	}
	r.checker, r.awaited = newChecker(r.stream, r.JSONDepth), map[stamp]time.Time{}
	r.Report(nil)
	for pause, due := shortPause, time.Now(); ; {
		fresh := !time.Now().Before(due)
		if fresh {
			due = time.Now().Add(time.Duration(r.Interval))
		}
		if r.look(ctx, fresh); r.Deliver(ctx, &r.batch) != nil || ctx.Err() != nil {
			return
		}
		if r.Report(r.problems.err()); r.mode == once && !r.waiting && r.problems.count == 0 {
			r.End()
			return
		}
		if pause = min(pause*5/4, longPause); r.busy {
			pause = shortPause
		}
		wait := max(pause, r.rest)
		if r.Interval > 0 && (!r.waiting || time.Until(due) < wait) {
			wait = time.Until(due)
		}
		if !sources.Wait(ctx, time.After(wait)) {
			return
		}
	}
}

// becomeTaker waits while another rule's reading takes the files away, of which each would then get only some.
func (r *reading) becomeTaker(ctx context.Context) bool {
	for {
		if _, taken := r.takers.LoadOrStore(r.pattern, nil); !taken {
			return true
		}
		r.Report(fmt.Errorf(`another rule deletes or moves %s; for both to get the rows, they must read one stream that has SHARED="true"`, r.pattern))
		if !sources.Wait(ctx, time.After(longPause)) {
			return false
		}
	}
}

func (j *job) modeFor(s *scope) mode {
	switch {
	case j.Follow != nil && *j.Follow, j.Follow == nil && s.isFolder && j.Interval == 0:
		return following
	case j.Interval > 0:
		return again
	}
	return once
}

// followsRolls says that files are logs, whose last line may stay unfinished for any time.
func (r *reading) followsRolls() bool {
	return r.Follow != nil && *r.Follow && r.ActionAfterRead == keep
}

// look reads what there is to read. Unless it is fresh, an interval is not over, and it only finishes what was begun.
func (r *reading) look(ctx context.Context, fresh bool) {
	r.busy, r.waiting, r.problems = false, false, problems{}
	s, err := r.scope()
	if r.problems.add(err); err != nil {
		return
	}
	r.mode = r.modeFor(&s)
	l, err := s.list(r.followsRolls())
	if r.problems.add(err); r.followsRolls() {
		r.addStrays(&l)
	}
	l.entries = slices.DeleteFunc(l.entries, r.leavesOut)
	l.sort()
	open := r.claimUnchanged(&l)
	if r.followsRolls() && !r.begun {
		r.begin(&l, open)
	}
	r.rest = time.Duration(len(l.entries)+len(l.paths)/8) * pausePerName
	if err == nil && len(l.entries) == 0 && !s.isFolder && r.expectsFile(&s) {
		r.problems.add(fmt.Errorf("there is no file %s", r.pattern))
	}
	if r.mode == again && fresh {
		r.rewind(&s, &l, open)
	}
	// A series is read in order, so its other files wait behind one that must.
	heldUp := map[string]bool{}
	for _, e := range l.entries {
		if series := withoutPacking(e.series); !heldUp[series] && ctx.Err() == nil {
			if err := r.visit(ctx, e, open, &l); errors.Is(err, errLater) {
				heldUp[series], r.busy, r.waiting = true, true, true
			} else if r.problems.add(err); err != nil && r.Status().State == health.Connected {
				r.Report(err) // the other files may take long
			}
		}
	}
	if err != nil || len(heldUp) > 0 || ctx.Err() != nil {
		return
	}
	clear(r.awaited)
	r.forgetMissing()
}

// expectsFile is false where it is usual for there to be none.
func (r *reading) expectsFile(s *scope) bool {
	if r.mode == once {
		return len(r.records) == 0 && !r.tookFile && !r.Optional
	}
	return s.isSingle() && r.ActionAfterRead == keep && len(r.records) == 0
}

// rewind has those files read from the start that were finished, and are due again.
func (r *reading) rewind(s *scope, l *listing, changed []*record) {
	if r.ActionAfterRead != keep {
		return
	}
	if s.isSingle() && len(l.entries) > 0 && l.entries[0].record != nil {
		changed = append(changed, l.entries[0].record)
	}
	for _, known := range changed {
		if known.Done {
			known.Place, known.Done, known.Faulty, known.tried = rowfile.Place{}, false, false, stamp{}
		}
	}
}
