package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"runnel/internal/health"
	"runnel/internal/kafkaconn"
	"runnel/sources"
)

// farewell is how long a session that ends has to commit and to leave its group.
const farewell = 2 * time.Second

// errAfresh ends a session that nothing is wrong with, so that the next goes on from the positions.
var errAfresh = errors.New("the session starts afresh")

// session is one client's reading of one topic, as it was when the session began.
type session struct {
	*source
	info *topicInfo
	mark topicMark
	// group is nil for a source that reads alone.
	group *group

	// mu guards the rest, which a group changes from the client's goroutines.
	mu     sync.Mutex
	ledger *ledger
	owned  map[int32]*partition
	meta   []byte
}

// partition is one that the session reads. Its place is what the ledger has.
type partition struct {
	place
	number int32
	key    string
	// committed is the offset that the group is known to have from us.
	committed int64
}

// run returns why it ended.
func (s *session) run(ctx context.Context) error {
	options, err := s.prepare(ctx)
	if err != nil {
		return err
	}
	ctx, end := context.WithCancelCause(ctx)
	connected, cutOff := context.WithCancel(context.WithoutCancel(ctx))
	defer cutOff()
	client, err := s.NewClient(connected, &s.link, slices.Concat(options, s.fetchOptions(), []kgo.Opt{kgo.WithHooks(s.source)})...)
	if err != nil {
		end(err)
		return err
	}
	context.AfterFunc(ctx, func() { time.AfterFunc(farewell, cutOff) })
	var helpers sync.WaitGroup
	helpers.Go(func() { end(s.watch(ctx, client)) })
	if s.group != nil {
		helpers.Go(func() { s.group.keepCommitting(ctx, client) })
	}
	for ctx.Err() == nil {
		if err := s.take(ctx, client.PollFetches(ctx)); err != nil {
			end(err)
		}
		client.AllowRebalance()
	}
	helpers.Wait()
	if s.group != nil {
		s.group.leaving.Store(true)
	} else {
		cutOff()
	}
	client.CloseAllowingRebalance()
	return context.Cause(ctx)
}

// prepare finds out about the topic, and returns the options that say what to consume.
func (s *session) prepare(ctx context.Context) ([]kgo.Opt, error) {
	client, err := s.NewClient(ctx, &s.link, kgo.RequestRetries(0))
	if err != nil {
		return nil, err
	}
	defer client.Close()
	// Unlike any other request, this tries each of the brokers.
	if err = client.Ping(ctx); err != nil {
		return nil, err
	}
	if s.info, err = describe(ctx, client, s.topic); err != nil {
		return nil, err
	}
	s.mark, s.owned = s.ledger.open(s.info, s.GroupID), map[int32]*partition{}
	switch err := s.ledger.deliver(ctx); {
	case err != nil:
		return nil, err
	case s.info.partitions == 0:
		return nil, fmt.Errorf("there is no topic %s", s.topic)
	case s.Partition != nil && int32(*s.Partition) >= s.info.partitions:
		return nil, fmt.Errorf("topic %s has no partition %d; its last is %d", s.topic, *s.Partition, s.info.partitions-1)
	case s.GroupID != "":
		if s.group = newGroup(s); s.StartFrom != latest {
			s.settle()
		}
		return s.group.options(), nil
	}
	places := map[int32]place{}
	for number := range s.info.partitions {
		if s.Partition == nil || int32(*s.Partition) == number {
			places[number] = s.storedPlace(number)
		}
	}
	offsets, err := s.own(ctx, client, places)
	return []kgo.Opt{kgo.ConsumePartitions(offsets)}, err
}

func (s *session) storedPlace(number int32) place {
	s.mu.Lock()
	defer s.mu.Unlock()
	if stored, found := load[place](s.ledger, s.ledger.key(number)); found {
		return stored
	}
	return place{Next: unknown, Epoch: unknown, Found: unknown}
}

// own takes on some partitions, and returns where the client is to start in them.
func (s *session) own(ctx context.Context, client *kgo.Client, places map[int32]place) (map[string]map[int32]kgo.Offset, error) {
	var fromEnd []int32
	for number, p := range places {
		if p.Next == unknown && s.StartFrom == latest && number < s.mark.Old {
			fromEnd = append(fromEnd, number)
		}
	}
	ends, err := endOffsets(ctx, client, s.topic, fromEnd)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	offsets := map[int32]kgo.Offset{}
	for number, from := range places {
		p := &partition{place: from, number: number, key: s.ledger.key(number), committed: unknown}
		if end, found := ends[number]; found {
			p.Next = end
		}
		if s.owned[number], offsets[number] = p, kgo.NewOffset().AtStart(); p.Next != unknown {
			offsets[number] = kgo.NewOffset().At(p.Next).WithEpoch(p.Epoch)
			save(s.ledger, p.key, p.place)
		}
	}
	if err = s.ledger.deliver(ctx); err == nil && len(ends) > 0 {
		err = s.ledger.pump.Sync() // after a power cut the ends would be later ones
	}
	if err == nil {
		s.link.Report(nil)
		s.settle()
	}
	return map[string]map[int32]kgo.Offset{s.topic: offsets}, err
}

// watch returns once the topic is no longer what the session began with. A client would wait for the old one for ever.
func (s *session) watch(ctx context.Context, client *kgo.Client) error {
	for sources.Wait(ctx, time.After(kafkaconn.ProbeInterval)) {
		switch info, err := describe(ctx, client, s.topic); {
		case err != nil:
			s.link.Report(err)
		case *info != *s.info:
			return errAfresh
		default:
			// A member without partitions makes no fetch that would show that the trouble is over.
			if link := s.link.Status(); link.State == health.Disconnected && time.Since(link.Tried) > 2*kafkaconn.ProbeInterval {
				s.link.Report(nil)
			}
		}
	}
	return ctx.Err()
}
