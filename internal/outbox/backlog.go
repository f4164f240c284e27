package outbox

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"runnel/internal/disk"
	"runnel/internal/health"
	"runnel/internal/journal"
	"runnel/sinks"
)

// backlog is the messages on disk that wait for a target. It counts each until it is sent or lost. It is safe for concurrent use.
type backlog struct {
	env     sinks.Env
	budget  *Budget
	blocks  bool
	journal *journal.Journal
	// size is what the budget knows of.
	size atomic.Int64
	// appended is called when there is more to send.
	appended func()

	mu     sync.Mutex
	cursor cursor
	counts sinks.Status
	// durable is how far the journal was synced while messages waited.
	durable mark
	// keepsOpen says that its files stay open until the next checkpoint, and cursorFile is nil if that one is not.
	keepsOpen  bool
	cursorFile disk.File
}

// mark is a place in the journal: a batch, and the count of messages up to its end.
type mark struct {
	seq   uint64
	count int64
}

func (b *backlog) cursorPath() string { return filepath.Join(b.env.Dir, cursorName) }

func (b *backlog) warn(err error) {
	if err != nil {
		b.env.Log.Warn("outbox", "rule", b.env.Rule, "error", err)
	}
}

// open returns the last batch that has been taken.
func (b *backlog) open() (queued uint64, err error) {
	options := journal.Options{
		Files: b.env.Files, Home: b.env.Home, MaxSize: math.MaxInt64, SegmentSize: b.budget.segmentSize(),
		Appended: b.appended, Report: b.warn,
	}
	if b.env.PowerLost {
		options.Until = b.env.After // what follows can have holes, and comes again
	}
	if b.journal, err = journal.Open(b.env.Dir, options); err != nil {
		return 0, err
	}
	var claimed claim
	if b.cursor, claimed, err = readCursor(b.cursorPath()); err != nil {
		return 0, err
	}
	if b.counts.Backlog, err = b.journal.CountAfter(b.cursor.done); err != nil {
		return 0, err
	}
	if b.journal.Last() >= b.cursor.partial {
		b.counts.Backlog = max(0, b.counts.Backlog-int64(b.cursor.sent))
	}
	if err := b.verify(claimed); err != nil {
		return 0, err
	}
	queued = max(b.journal.Last(), b.cursor.done)
	b.account()
	b.budget.join(b)
	return queued, nil
}

// verify counts the messages that were waiting and are no longer in the journal.
func (b *backlog) verify(claimed claim) error {
	if claimed.waiting == 0 {
		return nil
	}
	count, err := b.journal.CountUpTo(claimed.upTo)
	if err != nil {
		return err
	}
	b.durable = mark{claimed.upTo, count}
	missing, last := claimed.waiting-b.claim().waiting, b.journal.Last()
	switch {
	case missing <= 0:
		return nil
	case claimed.upTo > b.env.After: // the checkpoint was not finished, so they come again
		b.durable = mark{}
	case b.env.PowerLost && (last == 0 || last >= claimed.upTo): // the cursor may not know that the oldest were sent
	default:
		b.noteDamage(missing)
	}
	b.saveCursor()
	return nil
}

// These need mu once the backlog is open.

func (b *backlog) claim() claim {
	if b.durable.seq == 0 {
		return claim{}
	}
	return claim{b.durable.seq, max(0, b.counts.Backlog-(b.journal.Count()-b.durable.count))}
}

func (b *backlog) noteDamage(count int64) {
	b.env.Log.Warn("some of a backlog is damaged or gone", "rule", b.env.Rule, "folder", b.env.Dir, "messages", count)
	b.counts.Damaged.Add(count, "some of its backlog in "+b.env.Dir+" was damaged or gone")
}

// saveCursor is not needed for progress: without it messages would only be sent again after a restart.
func (b *backlog) saveCursor() {
	var err error
	if b.cursorFile == nil {
		if b.cursorFile, err = b.env.Files.OpenFile(b.cursorPath(), os.O_WRONLY|os.O_CREATE, disk.PrivateFile); err != nil {
			b.cursorFile = nil
			b.warn(err)
			return
		}
	}
	_, err = b.cursorFile.WriteAt(b.cursor.encode(b.claim()), 0)
	if b.warn(err); err != nil || !b.keepsOpen {
		b.closeFiles()
	}
}

func (b *backlog) closeFiles() {
	if b.journal.Rest(); b.cursorFile != nil {
		b.warn(b.cursorFile.Close())
	}
	if b.keepsOpen {
		b.budget.keptOpen.Add(-1)
	}
	b.keepsOpen, b.cursorFile = false, nil
}

func (b *backlog) account() { b.budget.resize(b, b.journal.Size()) }

func (b *backlog) position() cursor {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.cursor
}

func (b *backlog) status(link health.Link) sinks.Status {
	b.mu.Lock()
	defer b.mu.Unlock()
	status := b.counts
	status.Link = link
	return status
}

func (b *backlog) append(batch *journal.Batch) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	seq, count := batch.Seq, batch.Count
	if b.keepsOpen = b.keepsOpen || b.budget.keepOpen(); !b.keepsOpen {
		defer b.journal.Rest()
	}
	if err := b.journal.Append(batch); err != nil {
		return err
	}
	if seq == b.cursor.partial {
		count -= b.cursor.sent // they went out before a power cut
	}
	b.counts.Backlog += int64(count)
	b.account()
	return nil
}

// pass is done with the first messages of some spans, which are the next.
func (b *backlog) pass(spans []span, count int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	taken := b.journal.Count()
	for i := 0; count > 0; i++ {
		s := &spans[i]
		part := min(count, s.left)
		if count -= part; s.seq > b.cursor.done {
			b.cursor.pass(s, part)
			b.counts.Backlog -= int64(part)
			b.atMost(taken - s.before - int64(s.passed+part))
		}
	}
	b.saveCursor()
	b.warn(b.journal.Trim(b.cursor.done))
	b.account()
}

// passEnd is for a sender that has dealt with all it could read up to a batch.
func (b *backlog) passEnd(seq uint64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if last := b.journal.Last(); last <= seq && b.counts.Backlog > 0 {
		b.cursor = cursor{done: last}
		b.atMost(0)
		b.saveCursor()
	}
}

// atMost takes note that only so many messages are left. Any more were stepped over as damaged.
func (b *backlog) atMost(left int64) {
	if left = max(0, left); b.counts.Backlog > left {
		b.noteDamage(b.counts.Backlog - left)
		b.counts.Backlog = left
	}
}

func (b *backlog) noteRefusal(example string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.counts.Refused.Add(1, example)
}

func (b *backlog) giveUpOldest() {
	b.mu.Lock()
	defer b.mu.Unlock()
	oldest := b.journal.Oldest()
	if oldest > b.cursor.done {
		left, err := b.journal.CountAfter(oldest)
		b.warn(err)
		b.counts.GivenUp.Add(b.counts.Backlog-left, "its oldest output was given up, since the backlogs have reached outbox.maxSize")
		b.cursor, b.counts.Backlog = cursor{done: oldest}, left
		b.saveCursor()
	}
	b.warn(b.journal.Release(oldest))
	b.account()
}

// end is for the goroutine that appends.
func (b *backlog) end() mark { return mark{b.journal.Last(), b.journal.Count()} }

// sync makes what waits durable, at least up to a mark.
func (b *backlog) sync(upTo mark) error {
	b.mu.Lock()
	b.warn(b.journal.Release(b.cursor.done)) // what has been delivered need not reach the flash
	b.closeFiles()
	b.account()
	if b.counts.Backlog == 0 {
		upTo = mark{}
	}
	unclaimed := upTo.seq == 0 && b.durable.seq == 0
	if b.mu.Unlock(); unclaimed {
		return nil
	}
	if err := b.journal.Sync(); err != nil {
		return err
	}
	b.mu.Lock()
	b.durable = upTo
	b.saveCursor()
	b.mu.Unlock()
	return disk.Sync(b.env.Files, b.cursorPath())
}

func (b *backlog) close() error {
	err := b.sync(b.end())
	b.budget.leave(b)
	return errors.Join(err, b.journal.Close(b.position().done))
}
