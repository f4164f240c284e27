package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"runnel/internal/ruleset"
)

// Work is the rules of one step and the definitions that they can use. An item replaces that of an earlier file.
type Work struct {
	// Name is the step's, after those of the steps that it is within.
	Name  string
	files []*ruleset.File
}

// Set returns all items.
func (w *Work) Set() ruleset.Set {
	set := ruleset.Set{}
	for _, file := range w.files {
		maps.Copy(set, file.Set)
	}
	return set
}

// Locate adds the place of an item to an error about it.
func (w *Work) Locate(key ruleset.Key, err error) error {
	for _, file := range slices.Backward(w.files) {
		if _, has := file.Set[key]; has {
			return file.Locate(key, err)
		}
	}
	return fmt.Errorf("%v: %w", key, err)
}

// Stage is a step whose files have been read, and whose parameters have been put in.
type Stage struct {
	// It has work, the start of a job, or neither.
	work  *Work
	inner *Stage

	onSuccess, onFailure []*Stage
	parallel             bool
	// vital says that its failure is the job's, whatever runs after it. Kettle has no such steps.
	vital bool
}

// Works returns all that a run from here can come to.
func (s *Stage) Works() (works []*Work) {
	reached := []*Stage{s}
	for i := 0; i < len(reached); i++ {
		stage := reached[i]
		if stage.work != nil {
			works = append(works, stage.work)
		}
		for _, next := range slices.Concat([]*Stage{stage.inner}, stage.onSuccess, stage.onFailure) {
			if next != nil && !slices.Contains(reached, next) {
				reached = append(reached, next)
			}
		}
	}
	return works
}

// Run follows every edge that matches, depth first, so a step that is reached twice runs twice.
// It fails if a vital step has, or else the last step run, or one of the last steps that ran in parallel.
func (s *Stage) Run(ctx context.Context, do func(*Work) error) error {
	vital, last := s.follow(ctx, do)
	return cmp.Or(ctx.Err(), vital, last)
}

// follow returns the first failure of a vital step, and the last result.
func (s *Stage) follow(ctx context.Context, do func(*Work) error) (vital, err error) {
	for waiting := []*Stage{s}; len(waiting) > 0 && ctx.Err() == nil; {
		stage := waiting[0]
		switch waiting, err = waiting[1:], nil; {
		case stage.work != nil:
			err = do(stage.work)
		case stage.inner != nil:
			err = stage.inner.Run(ctx, do)
		}
		next := stage.onSuccess
		if err != nil {
			next = stage.onFailure
		}
		if stage.vital {
			vital = cmp.Or(vital, err)
		}
		if stage.parallel && len(next) > 1 {
			var failure error
			failure, err = followTogether(ctx, next, do)
			vital = cmp.Or(vital, failure)
		} else {
			waiting = slices.Concat(next, waiting)
		}
	}
	return vital, err
}

func followTogether(ctx context.Context, stages []*Stage, do func(*Work) error) (vital, last error) {
	var group sync.WaitGroup
	vitals, lasts := make([]error, len(stages)), make([]error, len(stages))
	for i, stage := range stages {
		group.Go(func() { vitals[i], lasts[i] = stage.follow(ctx, do) })
	}
	group.Wait()
	return errors.Join(vitals...), errors.Join(lasts...)
}
