package kafka

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"runnel/internal/journal"
	"runnel/internal/kafkaconn"
	"runnel/internal/outbox"
	"runnel/sinks"
)

const (
	// mostTopics bounds what a client keeps for the topics that rows have named.
	mostTopics = 1000
	// banTime is how long a topic that a row named, and the cluster refused, is not asked for again.
	banTime = 30 * time.Second
)

// errUnsent is the outcome of a record that has none yet.
var errUnsent = errors.New("not sent")

// target sends in rounds: some records are given to the client, which writes to all their partitions at once.
type target struct {
	*config
	// Probe gives the status until there is something to send.
	*kafkaconn.Probe
	client *kgo.Client
	topics map[string]*topic

	records []kgo.Record
	// outcomes has nil for each record that is confirmed, and a Refusal for each that never will be.
	outcomes []error
	pending  []int
	// width is how many records a round has. It narrows to find the one for which a batch is refused.
	width int
	// ahead has the messages that are done with, but come after a refusal. The outbox offers them again.
	ahead []finished

	inFlight sync.WaitGroup
	failures map[*kgo.Record]error
}

// topic is one that a row has named.
type topic struct {
	name string
	// refusal holds until the time.
	refusal error
	until   time.Time
}

type finished struct {
	checksum uint32
	outcome  error
}

func checksum(m *journal.Message) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(m.Topic), crc32.IEEETable, m.Payload)
}

func newTarget(c *config) *target {
	return &target{config: c, Probe: c.StartProbe(), width: widestRound, topics: map[string]*topic{}, failures: map[*kgo.Record]error{}}
}

// Bulk implements outbox.Bulk.
func (t *target) Bulk() (int, time.Duration) { return t.enough, t.linger }

func (*target) Address(item *sinks.Item) ([]byte, error) { return item.Place, nil }

func (t *target) Show(address []byte) string {
	var record kgo.Record
	if _ = t.layout.fill(&record, address); record.Key == nil { // a fault is in the headers, which are not shown
		return strings.Clone(record.Topic)
	}
	return fmt.Sprintf("%s, key %q", record.Topic, record.Key)
}

// Send waits through an outage, since only the client that sent a record can send it again without a duplicate.
func (t *target) Send(ctx context.Context, messages []journal.Message) (int, error) {
	if sent, err := t.passFinished(messages); sent > 0 || err != nil {
		return sent, err
	}
	t.Probe.Close()
	if len(t.topics) > mostTopics {
		t.disconnect()
		clear(t.topics)
	}
	t.prepare(messages)
	defer t.release()
	for backoff := kafkaconn.Backoff(0); len(t.pending) > 0 && ctx.Err() == nil; {
		if err := t.round(ctx); err != nil {
			t.Report(err)
			t.disconnect() // some errors are for good in a client, such as that it may not have a producer id
			select {
			case <-backoff.Next():
			case <-ctx.Done():
			}
		}
	}
	sent := slices.IndexFunc(t.outcomes, func(outcome error) bool { return outcome != nil })
	if sent < 0 {
		return len(messages), nil
	}
	for i := sent + 1; i < len(messages) && ctx.Err() == nil; i++ {
		t.ahead = append(t.ahead, finished{checksum(&messages[i]), t.outcomes[i]})
	}
	return sent, t.outcomes[sent]
}

func (t *target) passFinished(messages []journal.Message) (sent int, err error) {
	for ; sent < len(messages) && len(t.ahead) > 0; sent++ {
		next := t.ahead[0]
		if next.checksum != checksum(&messages[sent]) { // the outbox has given up some meanwhile
			t.ahead = nil
			break
		}
		if t.ahead = t.ahead[1:]; next.outcome != nil {
			return sent, next.outcome
		}
	}
	return sent, nil
}

func (t *target) prepare(messages []journal.Message) {
	now := time.Now()
	t.records, t.outcomes, t.pending = slices.Grow(t.records[:0], len(messages))[:len(messages)], t.outcomes[:0], t.pending[:0]
	for i := range messages {
		record := &t.records[i]
		err := t.layout.fill(record, messages[i].Topic)
		if err == nil && t.layout.fixed.Topic == "" {
			err = t.admit(record, now)
		}
		if record.Value, record.Timestamp = messages[i].Payload, now; record.Value == nil {
			record.Value = []byte{} // nil would be a tombstone
		}
		if err != nil {
			t.outcomes = append(t.outcomes, &outbox.Refusal{Err: err})
		} else {
			t.outcomes, t.pending = append(t.outcomes, errUnsent), append(t.pending, i)
		}
	}
}

// release lets go of the messages.
func (t *target) release() {
	for i := range t.records {
		clear(t.records[i].Headers)
		t.records[i] = kgo.Record{Headers: t.records[i].Headers}
	}
}

// admit checks a topic that a row has named, and gives the record a name that the client can keep.
func (t *target) admit(record *kgo.Record, now time.Time) error {
	known := t.topics[record.Topic]
	if known == nil {
		if err := kafkaconn.CheckTopic(record.Topic); err != nil {
			return err
		}
		known = &topic{name: strings.Clone(record.Topic)}
		t.topics[known.name] = known
	}
	if record.Topic = known.name; now.Before(known.until) {
		return known.refusal
	}
	return nil
}

// round sends the first of the pending records. It returns an error that is none of theirs.
func (t *target) round(ctx context.Context) (outage error) {
	round := t.pending[:min(t.width, len(t.pending))]
	if err := t.produce(ctx, round); err != nil {
		return err
	}
	if len(t.failures) == 0 {
		t.width = min(2*t.width, widestRound)
	}
	for _, i := range round {
		record := &t.records[i]
		err := t.failures[record]
		if err == nil {
			t.outcomes[i] = nil
			continue
		}
		switch err = fmt.Errorf("topic %s: %w", record.Topic, err); {
		case isOneOf(err, kerr.MessageTooLarge, kerr.RecordListTooLarge, kerr.InvalidRecord, kerr.CorruptMessage):
			if t.width = (len(round) + 1) / 2; len(round) == 1 {
				t.outcomes[i] = &outbox.Refusal{Err: err}
			}
		// One row must not hold up the rest by the topic that it names. A fixed topic is a setting to mend.
		case t.layout.fixed.Topic == "" && isOneOf(err, kerr.UnknownTopicOrPartition, kerr.TopicAuthorizationFailed, kerr.InvalidTopicException):
			known := t.topics[record.Topic]
			known.refusal, known.until, t.outcomes[i] = err, time.Now().Add(banTime), &outbox.Refusal{Err: err}
		default:
			outage = err
		}
	}
	t.pending = slices.DeleteFunc(t.pending, func(i int) bool { return t.outcomes[i] != errUnsent }) //nolint:errorlint // never wrapped
	if outage == nil {
		t.Report(nil)
	}
	return outage
}

func isOneOf(err error, kinds ...error) bool {
	return slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
}

// produce returns once each record is confirmed or among the failures.
func (t *target) produce(ctx context.Context, round []int) (err error) {
	if t.client == nil {
		// The context is the sender's, and lasts as long as the action.
		if t.client, err = t.NewClient(ctx, t.Link, t.producer...); err != nil {
			return err
		}
	}
	clear(t.failures)
	promise := func(record *kgo.Record, err error) {
		if err != nil {
			t.failures[record] = err // promises are kept one at a time
		}
		t.inFlight.Done()
	}
	t.inFlight.Add(len(round))
	for _, i := range round {
		t.client.Produce(context.Background(), &t.records[i], promise) //nolint:contextcheck // only closing ends a record in flight
	}
	if t.client.Flush(ctx) != nil {
		t.disconnect()
	}
	t.inFlight.Wait()
	return nil
}

func (t *target) disconnect() {
	if t.client != nil {
		t.client.Close()
		t.client = nil
	}
}

func (t *target) Close() {
	t.Probe.Close()
	t.disconnect()
}
