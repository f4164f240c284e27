package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/twmb/franz-go/pkg/kgo"

	"runnel/internal/journal"
	"runnel/sql/value"
)

const (
	batchSize = 128 << 10
	// oversizeExcerpt is how much is kept of a value past the limit.
	oversizeExcerpt = 64
)

// take puts what a poll brought into the journal. An error ends the session.
func (s *session) take(ctx context.Context, fetches kgo.Fetches) (failure error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fetches.EachPartition(func(fetched kgo.FetchTopicPartition) {
		if failure != nil {
			return
		}
		p := s.owned[fetched.Partition]
		if p != nil && len(fetched.Records) > 0 {
			failure = s.addRecords(ctx, p, &fetched.FetchPartition)
		}
		for _, record := range fetched.Records {
			record.Recycle()
		}
		if fetched.Err != nil && failure == nil {
			failure = s.handle(p, fetched.Err)
		}
	})
	if s.group != nil && s.ledger.batch.Size() > 0 {
		s.group.moved.Ring()
	}
	return cmp.Or(s.ledger.deliver(ctx), failure)
}

func (s *session) addRecords(ctx context.Context, p *partition, fetched *kgo.FetchPartition) error {
	switch first := fetched.Records[0].Offset; {
	case p.Next == unknown:
	case first < p.Next:
		s.addNote(p, "it went back from offset %d to %d, since the cluster has lost records or been replaced", p.Next, first)
	case first > p.Next && fetched.LogStartOffset > p.Next: // any other gap is from compaction or an aborted transaction
		missedTo := min(first, fetched.LogStartOffset)
		s.addNote(p, "%d records were missed, since offsets %d to %d were deleted before they were read", missedTo-p.Next, p.Next, missedTo-1)
	}
	s.meta = append(append(journal.AppendMeta(append(s.meta[:0], s.topic...), []byte(`{"topic":"`)), s.topic...), `","partition":`...)
	s.meta = append(strconv.AppendInt(s.meta, int64(p.number), 10), `,"offset":`...)
	common := len(s.meta)
	for i, record := range fetched.Records {
		s.meta = appendMeta(s.meta[:common], record)
		s.addRecord(p, record)
		full := s.ledger.batch.Size() >= batchSize
		if !full && i < len(fetched.Records)-1 {
			continue
		}
		s.moveTo(p, record.Offset+1, record.LeaderEpoch)
		if full && i < len(fetched.Records)-1 {
			if err := s.ledger.deliver(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *session) addRecord(p *partition, record *kgo.Record) {
	message := journal.Message{Topic: s.meta, Payload: record.Value, Flags: journal.WithQoS(1)}
	switch {
	case record.Attrs.IsControl():
		return
	case record.Value == nil:
		s.addNote(p, "offset %d is a tombstone, which has no value", record.Offset)
		return
	case len(record.Value) > s.maxPayload:
		message.Payload, message.Flags = record.Value[:min(s.maxPayload, oversizeExcerpt)], message.Flags|journal.Oversize
	}
	s.ledger.batch.Add(&message)
}

// appendMeta completes the object that meta(*) gives.
func appendMeta(dst []byte, record *kgo.Record) []byte {
	dst = append(strconv.AppendInt(dst, record.Offset, 10), `,"timestamp":`...)
	dst = strconv.AppendInt(dst, record.Timestamp.UnixMilli(), 10)
	if record.Key != nil {
		dst = value.BorrowText(record.Key).AppendJSON(append(dst, `,"key":`...))
	}
	if len(record.Headers) == 0 {
		return append(dst, '}')
	}
	before := `,"headers":{`
	for _, header := range record.Headers {
		dst = append(value.NewText(header.Key).AppendJSON(append(dst, before...)), ':')
		dst, before = value.BorrowText(header.Value).AppendJSON(dst), ","
	}
	return append(dst, "}}"...)
}

// addNote has the rules count something that gives no row.
func (s *session) addNote(p *partition, format string, offsets ...any) {
	text := fmt.Appendf(fmt.Appendf(nil, "partition %d of %s: ", p.number, s.topic), format, offsets...)
	s.ledger.batch.Add(&journal.Message{Topic: []byte(s.topic), Payload: text, Flags: journal.WithQoS(1) | journal.Unreadable})
}

func (s *session) moveTo(p *partition, next int64, epoch int32) {
	p.Next, p.Epoch = next, epoch
	save(s.ledger, p.key, p.place)
}

// handle returns an error unless the client goes on by itself. The partition may be nil.
func (s *session) handle(p *partition, err error) error {
	if loss, is := errors.AsType[*kgo.ErrDataLoss](err); is && p != nil {
		s.addNote(p, "the cluster has lost records up to offset %d, so reading goes on from %d", loss.ConsumedTo, loss.ResetTo)
		s.moveTo(p, loss.ResetTo, loss.ResetToEpoch)
		return nil
	}
	if large, is := errors.AsType[*kgo.ErrDecompressTooLarge](err); is && p != nil {
		s.addNote(p, "offsets %d to %d were skipped, since they are over 64 MiB once decompressed", large.Offset, large.NextOffset-1)
		s.moveTo(p, large.NextOffset, large.Epoch)
		return errAfresh
	}
	if lost, is := errors.AsType[*kgo.ErrGroupSession](err); is {
		s.link.Report(fmt.Errorf("group %s: %w", s.GroupID, lost.Err))
		s.settle()
		return nil
	}
	return fmt.Errorf("topic %s: %w", s.topic, err)
}
