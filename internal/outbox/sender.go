package outbox

import (
	"context"
	"time"

	"runnel/internal/journal"
)

const (
	retryPause = 250 * time.Millisecond
	// Small batches are gathered up to these, so that a long round trip is not paid for each.
	gatherCount, gatherSize = 256, 256 << 10
)

// sender is the goroutine that moves messages from the journal to the target.
type sender struct {
	*outbox
	report func(error)

	// gathered holds copies of the messages in hand, and origins says which batches they are from.
	gathered journal.Batch
	messages []journal.Message
	origins  []origin
}

type origin struct {
	seq   uint64
	count int
}

func (s *sender) run(ctx context.Context) {
	reader := s.journal.NewReader(s.cursor.done)
	defer reader.Close()
	for ctx.Err() == nil {
		var wake <-chan struct{}
		var retry <-chan time.Time
		if err := s.gather(reader); len(s.messages) > 0 {
			s.send(ctx)
			continue
		} else if err != nil {
			s.report(err)
			retry = time.After(20 * retryPause)
		} else {
			wake = s.wake
			s.emptied.Ring()
		}
		select {
		case <-wake:
		case <-retry:
		case <-ctx.Done():
		}
	}
}

func (s *sender) gather(reader *journal.Reader) (err error) {
	s.gathered.Reset()
	s.messages, s.origins = s.messages[:0], s.origins[:0]
	for size := 0; s.gathered.Count < gatherCount && size < gatherSize; {
		var batch *journal.Batch
		if batch, err = reader.Next(); batch == nil {
			break
		}
		s.origins = append(s.origins, origin{batch.Seq, batch.Count})
		for messages, skip := batch.Messages(), s.cursor.sentOf(batch); messages.Next(); skip-- {
			if skip <= 0 {
				s.gathered.Add(&messages.Message)
				size += len(messages.Payload)
			}
		}
	}
	for messages := s.gathered.Messages(); messages.Next(); {
		s.messages = append(s.messages, messages.Message)
	}
	return err
}

func (s *sender) send(ctx context.Context) {
	for rest, origins := s.messages, s.origins; len(rest) > 0 && ctx.Err() == nil; {
		sent, err := s.target.Send(ctx, rest)
		if sent > 0 {
			rest, origins = rest[sent:], s.cursor.advance(origins, sent)
			if err := s.cursor.save(); err != nil {
				s.report(err)
			}
			if err := s.journal.Trim(s.cursor.done); err != nil {
				s.report(err)
			}
			s.backlog.Add(-int64(sent))
		}
		if err != nil {
			select {
			case <-time.After(retryPause):
			case <-ctx.Done():
			}
		}
	}
}
