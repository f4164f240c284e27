package file

import (
	"cmp"
	"container/list"
	"fmt"
	"maps"
	"slices"
	"time"

	"runnel/internal/codec"
	"runnel/internal/compress"
	"runnel/sinks"
)

// Records are written before their time once one series has writeSize bytes, or all have mostBuffered.
const writeSize, mostBuffered = 64 << 10, 768 << 10

type sink struct {
	*config
	env     sinks.Env
	paths   *paths
	claims  *claims
	limits  Limits
	ledger  *ledger
	encoder *sinks.Encoder
	dialect codec.Dialect
	// trailer is what a file ends with, as it is on disk.
	trailer []byte

	byKey map[string]*series
	// byRendered remembers what paths.clean gave, and only is the series of a fixed path.
	byRendered map[string]*series
	only       *series
	// byUse has the series with an open handle, the least recently used first.
	// byAge has those with an unfinished file, the oldest first.
	byUse, byAge list.List

	position position
	// waiting has the series with a queue, of buffered bytes in all, to be written at writeAt.
	waiting  []*series
	buffered int
	writeAt  time.Time
	// failure is why the queues could not be written.
	failure error

	// stamp is the latest timestamp given to a file.
	stamp    int64
	rolled   retention
	unsynced map[string]struct{}
	debt     *debt
	status   sinks.Status
}

func open(c *config, paths *paths, claims *claims, limits Limits, env sinks.Env) (*sink, error) {
	k := &sink{
		config: c, env: env, paths: paths, claims: claims, limits: limits,
		encoder: sinks.NewEncoder(&c.Format), dialect: codec.Dialect{Delimiter: c.Delimiter, EscapeFormulas: c.EscapeFormulas},
		byKey: map[string]*series{}, byRendered: map[string]*series{}, unsynced: map[string]struct{}{},
	}
	if c.FileType == typeJSON {
		k.trailer = compress.Append(c.Compression, nil, []byte(jsonTrailer))
	} else if c.Postamble != "" {
		k.trailer = compress.Append(c.Compression, nil, c.encode([]byte(c.Postamble), 0))
	}
	k.status.Up()
	err := k.restore()
	if err == nil && c.CreateEmpty && len(k.byKey) == 0 {
		err = k.createEmpty()
	}
	return k, err
}

// restore reads the ledger, and queues what a crash or a new configuration left to do.
func (k *sink) restore() (err error) {
	var entries []entry
	if k.ledger, entries, err = readLedger(k.env); err != nil {
		return err
	}
	for _, e := range entries {
		k.stamp = max(k.stamp, cmp.Or(e.File, new(storedFile)).Created)
	}
	if k.env.Replay {
		if entries, err = k.rollBack(entries); err != nil {
			return err
		}
	}
	for _, e := range entries {
		if e.Durable = false; e.Path != "" {
			k.byKey[e.Key] = &series{entry: e}
		} else {
			delete(k.byKey, e.Key)
		}
		if e.File != nil {
			k.retain(e.File)
		}
	}
	created := func(s *series) int64 { return cmp.Or(s.File, &storedFile{}).Created }
	oldestFirst := func(a, b *series) int { return cmp.Compare(created(a), created(b)) }
	for _, s := range slices.SortedFunc(maps.Values(k.byKey), oldestFirst) {
		if _, err := k.paths.roots.Resolve(s.Path); err != nil || k.claims.take(s.Path, k) != nil {
			k.abandon(s) // it is no longer ours to touch
			continue
		}
		if s.File != nil {
			s.torn, s.unrecorded, s.File.Open = s.File.Open && k.env.Replay, s.File.Open, false
		}
		if !k.paths.mayGive(s.Key) {
			k.leave(s)
			continue
		}
		if s.recount(k.config); s.File == nil {
			continue
		}
		if s.File.RolledTo != "" || s.File.Layout != k.layout() || s.isFull(k.config) {
			k.endFile(s)
			continue
		}
		s.opened = time.Now().Add(-max(0, time.Since(time.UnixMilli(s.File.Created))))
		if s.byAge = k.byAge.PushBack(s); s.torn {
			k.markWaiting(s)
		}
	}
	k.writeAt = time.Time{}
	return nil
}

// leave gives up a series of an earlier path. Its file stays, whole, under the name that it has.
func (k *sink) leave(s *series) {
	err := k.verify(s)
	if f := s.File; err == nil && f != nil && (f.RolledTo != "" || f.Name != s.Path || f.End == 0) {
		err = k.roll(s)
	}
	if err != nil {
		k.notice("a file of the action's earlier path could not be finished: %v", err)
	}
	k.closeHandle(s)
	k.claims.release(s.Path, k)
	k.abandon(s)
}

// abandon forgets a series, also in the ledger, so that no later start cuts back what others add to its file.
func (k *sink) abandon(s *series) {
	delete(k.byKey, s.Key)
	if err := k.ledger.add(entry{Key: s.Key}); err != nil {
		k.notice("%v", err)
	}
}

func (k *sink) seriesFor(rendered []byte) *series {
	if k.only != nil {
		return k.only
	}
	if s := k.byRendered[string(rendered)]; s != nil {
		return s
	}
	key := k.paths.clean(string(rendered))
	s := k.byKey[key]
	if s == nil {
		s = k.newSeries(key)
	}
	k.prepare(s)
	if len(k.byRendered) > 2*len(k.byKey) {
		clear(k.byRendered) // many spellings of a few paths
	}
	if k.paths.template.Fixed {
		k.only = s
	} else if len(rendered) <= longestPath {
		k.byRendered[string(rendered)] = s
	}
	return s
}

func (k *sink) newSeries(key string) *series {
	if k.byAge.Len() >= k.limits.Paths {
		k.endFile(k.byAge.Front().Value.(*series))
	}
	s := &series{entry: entry{Key: key}}
	path, err := k.paths.roots.Resolve(key)
	if err == nil {
		err = k.claims.take(path, k)
	}
	if s.Path = path; err != nil {
		s.Path = k.paths.detour(key, k.env.Dir)
		k.notice("%s cannot be used, so its rows go to %s: %v", key, s.Path, err)
	}
	k.byKey[key] = s
	return s
}

func (k *sink) notice(format string, args ...any) {
	k.status.Notices.Add(1, fmt.Sprintf(format, args...))
}

// writeWaiting writes every queue. One file that fails does not keep the others waiting.
func (k *sink) writeWaiting() {
	k.failure = nil
	k.waiting = slices.DeleteFunc(k.waiting, func(s *series) bool {
		err := k.writeQueue(s)
		k.failure, s.waiting = cmp.Or(k.failure, err), err != nil
		return err == nil
	})
}

// Flush implements sinks.Sink.
func (k *sink) Flush(now time.Time) (due time.Time, err error) {
	for k.RollingInterval > 0 && k.byAge.Len() > 0 {
		oldest := k.byAge.Front().Value.(*series)
		if due = oldest.opened.Add(time.Duration(k.RollingInterval)); due.After(now) {
			break
		}
		k.endFile(oldest)
		due, k.writeAt = time.Time{}, now
	}
	if k.failure != nil || len(k.waiting) > 0 && !k.writeAt.After(now) {
		k.writeWaiting()
	}
	if len(k.waiting) > 0 {
		due = sinks.Earliest(due, k.writeAt)
	}
	return sinks.Earliest(due, k.prune(now)), k.report()
}

func (k *sink) report() error {
	if k.failure != nil {
		k.status.Down(k.failure)
	} else {
		k.status.Up()
	}
	return k.failure
}

// Checkpoint implements sinks.Sink.
func (k *sink) Checkpoint(committed uint64) (func() error, error) {
	if k.writeWaiting(); k.failure == nil {
		k.prune(time.Now())
		k.failure = k.updateLedger(committed)
	}
	if k.failure != nil {
		return nil, k.report()
	}
	return k.syncLater(), k.report()
}

// updateLedger records every series that has moved on, and forgets those that are finished for good.
func (k *sink) updateLedger(committed uint64) error {
	var changed []entry
	for key, s := range k.byKey {
		switch {
		case s.File == nil && !s.Meddled && !s.Clearing && s.Last.Batch <= committed && s != k.only:
			changed = append(changed, entry{Key: key})
		case s.unrecorded:
			changed = append(changed, s.entry)
		default:
			s.queue = nil // an idle series needs no buffer
		}
	}
	if len(changed) == 0 && !k.ledger.unsettled {
		return nil
	}
	// The rule's next checkpoint is at least this, and none before it was.
	marker := entry{Checkpoint: new(max(k.position.Batch, committed+1))}
	if err := k.ledger.add(append(changed, marker)...); err != nil {
		return err
	}
	for _, e := range changed {
		s := k.byKey[e.Key]
		if s.unrecorded = false; e.Path == "" {
			k.claims.release(s.Path, k)
			k.leaveAgeList(s)
			delete(k.byKey, e.Key)
			clear(k.byRendered)
		}
	}
	const slack = 256
	if k.ledger.lines < 2*(len(k.byKey)+len(k.rolled.files))+slack {
		return nil
	}
	entries := []entry{{File: &storedFile{Created: k.stamp}}}
	for _, file := range k.rolled.files {
		entries = append(entries, entry{File: file})
	}
	for _, s := range k.byKey {
		entries = append(entries, s.entry)
	}
	if err := k.syncFiles(); err != nil {
		return err
	}
	return k.ledger.rewrite(append(entries, entry{Checkpoint: new(uint64(0))}))
}

// Status implements sinks.Sink.
func (k *sink) Status() sinks.Status {
	status := k.status
	if k.failure != nil {
		for _, s := range k.waiting {
			for _, queued := range s.queue {
				status.Backlog += int64(queued.records)
			}
		}
	}
	status.Unsaved = status.Backlog
	return status
}

// Close implements sinks.Sink.
func (k *sink) Close() error {
	var closed []entry
	for _, s := range k.byKey {
		if s.File != nil && s.File.Open && !s.torn {
			s.File.Open, s.unrecorded = false, true
			k.repackIfWorthIt(s, true)
		}
		if s.unrecorded && !s.torn {
			closed = append(closed, s.entry)
		}
		k.closeHandle(s)
		k.claims.release(s.Path, k)
	}
	return k.ledger.add(closed...)
}
