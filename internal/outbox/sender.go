package outbox

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"runnel/internal/bell"
	"runnel/internal/journal"
)

const (
	shortestPause, longestPause = 100 * time.Millisecond, 5 * time.Second
	// Small batches are gathered up to these, so that a long round trip is not paid for each.
	gatherCount, gatherSize = 256, 256 << 10
	// bulkSize is gatherSize for a Bulk.
	bulkSize = 1 << 20
	// largestBatch ends a batch of rows before its count is reached.
	largestBatch = 4 << 20
)

// span is what the sender has in hand of one batch: the messages after the first passed.
type span struct {
	seq          uint64
	passed, left int
	since        time.Time
	// before counts the journal's messages before the batch.
	before int64
}

// sender is the goroutine that moves messages from the journal to the target.
type sender struct {
	backlog          *backlog
	target           Target
	wake, progressed bell.Bell
	// closing has rows go without waiting for their batch.
	closing atomic.Bool

	// One Send gets up to these of messages that are shaped already, and they wait so long to become that many.
	mostCount, mostSize int
	linger              time.Duration

	batches *batching
	reader  *journal.Reader
	// hand has the next messages, of handSize bytes, and spans says which they are.
	hand     []journal.Message
	handSize int
	spans    []span
	// room is the memory through which hand slides.
	room []journal.Message
	// suspects counts the first rows in hand that were refused together, and go in batches of at most part.
	suspects, part int
	pause          time.Duration
}

func (s *sender) run(ctx context.Context) {
	s.mostCount, s.mostSize = gatherCount, gatherSize
	if bulk, ok := s.target.(Bulk); ok {
		s.mostSize = bulkSize
		s.mostCount, s.linger = bulk.Bulk()
	}
	s.reader = s.backlog.journal.NewReader(s.backlog.position().done)
	for ctx.Err() == nil {
		err := s.gather()
		s.reader.Close()
		var wake <-chan struct{}
		var wait time.Duration
		switch count, lingers := s.next(); {
		case count > 0:
			if wait = s.pauseAfter(s.send(ctx, count)); wait == 0 {
				continue
			}
		case err != nil:
			s.backlog.warn(err)
			wait = longestPause
		default:
			wake, wait = s.wake, lingers
		}
		s.progressed.Ring()
		var timeout <-chan time.Time
		if wait > 0 {
			timeout = time.After(wait)
		}
		select {
		case <-wake:
		case <-timeout:
		case <-ctx.Done():
		}
	}
}

func (s *sender) pauseAfter(err error) time.Duration {
	pause, asked := errors.AsType[*Pause](err)
	if _, refused := errors.AsType[*Refusal](err); err == nil || refused {
		s.pause = 0
	} else {
		s.pause = min(max(2*s.pause, shortestPause), longestPause)
	}
	if asked {
		return max(pause.For, s.pause)
	}
	// Many actions lose one uplink together, and should not all come back at once.
	return s.pause - time.Duration(rand.Float64()*float64(s.pause)/4) //nolint:gosec // only spreads them out
}

// gather fills the hand, and empties it of what the budget has taken away.
func (s *sender) gather() error {
	position := s.backlog.position()
	for len(s.spans) > 0 && s.spans[0].seq <= position.done {
		s.drop(s.spans[0].left)
	}
	if s.reader.Position() < position.done {
		s.reader = s.backlog.journal.NewReader(position.done)
	}
	for len(s.hand) < s.mostCount && s.handSize < s.mostSize || len(s.hand) < s.batches.size && s.handSize < largestBatch {
		borrowed, err := s.reader.Next()
		if borrowed == nil {
			if err == nil && len(s.hand) == 0 {
				s.backlog.passEnd(s.reader.Position())
			}
			return err
		}
		s.take(borrowed.Clone(), position)
	}
	return nil
}

func (s *sender) take(batch *journal.Batch, position cursor) {
	taken := span{seq: batch.Seq, before: s.reader.Count() - int64(batch.Count)}
	// The time is taken as an age, so that a step of the clock cannot make rows linger for longer.
	taken.since = time.Now().Add(-max(0, time.Since(batch.Time)))
	s.makeRoom(batch.Count)
	for messages := batch.Messages(); messages.Next(); {
		if position.covers(batch.Seq, taken.passed+taken.left+1) {
			taken.passed++
		} else {
			s.hand, s.handSize, taken.left = append(s.hand, messages.Message), s.handSize+len(messages.Payload), taken.left+1
		}
	}
	if taken.left > 0 {
		s.spans = append(s.spans, taken)
	}
}

// makeRoom leaves some to spare, so that the hand is seldom moved.
func (s *sender) makeRoom(count int) {
	needed := len(s.hand) + count
	if needed <= cap(s.hand) {
		return
	}
	if len(s.room) < needed+needed/4 || len(s.room) > 4*max(needed, gatherCount) {
		s.room = make([]journal.Message, needed+needed/2)
	}
	s.hand = s.room[:copy(s.room, s.hand)]
	clear(s.room[len(s.hand):])
}

func (s *sender) drop(count int) {
	for i := range count {
		s.handSize -= len(s.hand[i].Payload)
	}
	clear(s.hand[:count])
	s.hand, s.suspects = s.hand[count:], max(0, s.suspects-count)
	whole := 0
	for ; whole < len(s.spans) && count >= s.spans[whole].left; whole++ {
		count -= s.spans[whole].left
	}
	if whole == len(s.spans) {
		s.spans = s.spans[:0]
		return
	}
	s.spans = s.spans[whole:]
	s.spans[0].passed, s.spans[0].left = s.spans[0].passed+count, s.spans[0].left-count
}

// next returns how many of the messages in hand go now or, if none do, how much longer they linger.
func (s *sender) next() (count int, lingers time.Duration) {
	most, size := s.mostCount, 0
	if len(s.hand) == 0 {
		return 0, 0
	}
	first := &s.hand[0]
	isRow := first.Flags&journal.Unshaped != 0
	if isRow && s.suspects > 0 {
		most = min(s.part, s.suspects)
	} else if isRow {
		most = s.batches.size
	}
	for ; count < len(s.hand) && count < most && size < largestBatch; count++ {
		m := &s.hand[count]
		if size += len(m.Payload); m.Flags != first.Flags || isRow && string(m.Topic) != string(first.Topic) {
			return count, 0
		}
	}
	linger := s.batches.linger
	if !isRow {
		if linger = s.linger; linger == 0 || s.handSize >= s.mostSize {
			return count, 0
		}
	}
	if count == most || size >= largestBatch || s.closing.Load() || s.backlog.budget.crowds(s.backlog) {
		return count, 0
	}
	if lingers = linger - time.Since(s.spans[0].since); linger > 0 && lingers <= 0 {
		return count, 0
	}
	return 0, max(lingers, 0)
}

func (s *sender) send(ctx context.Context, count int) (err error) {
	var sent int
	if s.hand[0].Flags&journal.Unshaped != 0 {
		if err = s.sendRows(ctx, s.hand[:count]); err == nil {
			sent = count
		}
	} else {
		sent, err = s.target.Send(ctx, s.hand[:count:count])
		count = 1
	}
	s.advance(sent)
	switch _, refused := errors.AsType[*Refusal](err); {
	case !refused:
	case count > 1:
		s.suspects, s.part = count, (count+1)/2
	default:
		if failure := s.backlog.keepDeadLetter(s.target.Show(s.hand[0].Topic), s.hand[0].Payload, err); failure != nil {
			s.backlog.warn(failure)
			return failure
		}
		s.backlog.noteRefusal(fmt.Sprintf("%v; it is kept in %s", err, s.backlog.deadLetterPath()))
		s.advance(1)
	}
	return err
}

func (s *sender) sendRows(ctx context.Context, rows []journal.Message) error {
	payloads, err := s.batches.shape(rows)
	if err != nil {
		return &Refusal{err}
	}
	for _, payload := range payloads {
		for sent := 0; sent == 0; {
			if sent, err = s.target.Send(ctx, []journal.Message{{Topic: rows[0].Topic, Payload: payload, Flags: journal.Unshaped}}); err != nil {
				return err
			}
		}
	}
	return nil
}

// advance is done with the first messages in hand.
func (s *sender) advance(count int) {
	if count == 0 {
		return
	}
	s.backlog.pass(s.spans, count)
	s.drop(count)
}
