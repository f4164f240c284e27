package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"runnel/internal/bell"
	"runnel/sources"
)

const (
	commitInterval, commitTimeout = time.Second, 10 * time.Second
	// signature starts the metadata of our commits, and the tenure follows.
	signature = "runnel "
)

// group is a session's membership of a consumer group.
type group struct {
	*session
	// tenure is new for each session.
	tenure  uint32
	moved   bell.Bell
	leaving atomic.Bool
	// fetched has the commits of the partitions that are being assigned, and client is who fetched them.
	fetched map[int32]commit
	client  *kgo.Client
	// committing keeps a partition from being given up while its commit is under way.
	committing sync.Mutex
}

// commit is what a group has for a partition.
type commit struct {
	offset   int64
	epoch    int32
	metadata string
}

func newGroup(s *session) *group {
	return &group{session: s, tenure: rand.Uint32(), moved: bell.New()} //nolint:gosec // no secret
}

func (g *group) options() []kgo.Opt {
	timeout := time.Duration(g.SessionTimeout)
	return []kgo.Opt{
		kgo.ConsumerGroup(g.GroupID), kgo.ConsumeTopics(g.topic), kgo.DisableAutoCommit(), kgo.BlockRebalanceOnPoll(),
		// Range is what every other client has, should one be in the group.
		kgo.Balancers(kgo.StickyBalancer(), kgo.RangeBalancer()),
		kgo.SessionTimeout(timeout), kgo.HeartbeatInterval(min(timeout/10, 3*time.Second)),
		kgo.OnPartitionsAssigned(func(_ context.Context, _ *kgo.Client, assigned map[string][]int32) {
			if len(assigned[g.topic]) == 0 {
				g.link.Report(nil)
				g.settle()
			}
		}),
		kgo.OnOffsetsFetched(g.noteCommits), kgo.AdjustFetchOffsetsFn(g.assign),
		kgo.OnPartitionsRevoked(func(ctx context.Context, client *kgo.Client, revoked map[string][]int32) {
			// A stream that stops drops its journal, with records that came too late for its rules.
			if !g.leaving.Load() || g.suspended.Load() {
				g.commit(ctx, client)
			}
			g.disown(ctx, client, revoked)
		}),
		kgo.OnPartitionsLost(g.disown),
	}
}

func (g *group) noteCommits(_ context.Context, client *kgo.Client, reply *kmsg.OffsetFetchResponse) error {
	g.client, g.fetched = client, map[int32]commit{}
	for _, topic := range reply.Groups[0].Topics { // the client gives every version this form
		for _, p := range topic.Partitions {
			g.fetched[p.Partition] = commit{p.Offset, p.LeaderEpoch, *cmp.Or(p.Metadata, new(""))}
		}
	}
	return nil
}

func (g *group) assign(ctx context.Context, offsets map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
	places := map[int32]place{}
	for number := range offsets[g.topic] {
		last, found := g.fetched[number]
		if !found {
			return nil, fmt.Errorf("the broker did not give the offset of partition %d", number)
		}
		from := g.storedPlace(number)
		if !keepsOwn(from, last) {
			from.Next, from.Epoch = last.offset, last.epoch
		}
		from.Tenure, from.Found = g.tenure, last.offset
		places[number] = from
	}
	defer g.moved.Ring()
	return g.own(ctx, g.client, places)
}

func metadata(tenure uint32) string { return signature + strconv.FormatUint(uint64(tenure), 16) }

// keepsOwn reports whether to go on from our own place, and not from the group's.
func keepsOwn(own place, last commit) bool {
	switch {
	case last.offset < 0:
		return true
	case own.Next == unknown:
		return false
	case last.metadata == metadata(own.Tenure) || last.offset == own.Found:
		return true // nobody has moved it since, and we know best what the rules got
	}
	// Another member has had it. A commit that is not Runnel's may be a reset, which is to be followed backwards too.
	return strings.HasPrefix(last.metadata, signature) && own.Next > last.offset
}

func (g *group) disown(_ context.Context, _ *kgo.Client, partitions map[string][]int32) {
	g.committing.Lock()
	defer g.committing.Unlock()
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, number := range partitions[g.topic] {
		delete(g.owned, number)
	}
}

// keepCommitting is beside the polls, since a sync of flash can take seconds.
func (g *group) keepCommitting(ctx context.Context, client *kgo.Client) {
	for {
		select {
		case <-g.moved:
		case <-ctx.Done():
		}
		if !sources.Wait(ctx, time.After(commitInterval)) {
			return
		}
		g.commit(ctx, client)
	}
}

// commit tells the group of what the journal has, once that is durable. What fails is left for the next.
func (g *group) commit(ctx context.Context, client *kgo.Client) {
	g.committing.Lock()
	defer g.committing.Unlock()
	offsets := g.uncommitted()
	if len(offsets) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, commitTimeout)
	defer cancel()
	err := g.ledger.pump.Sync()
	if err == nil {
		err = g.send(ctx, client, offsets)
	}
	if err == nil {
		g.noteCommitted(offsets)
		return
	}
	if g.moved.Ring(); !errors.Is(err, kerr.RebalanceInProgress) {
		g.link.Report(fmt.Errorf("committing to group %s: %w", g.GroupID, err))
	}
}

func (g *group) uncommitted() map[int32]kgo.EpochOffset {
	g.mu.Lock()
	defer g.mu.Unlock()
	offsets := map[int32]kgo.EpochOffset{}
	if g.ledger.batch.Count > 0 {
		return offsets // the journal has refused records that the places count
	}
	for number, p := range g.owned {
		if p.Next != p.committed {
			offsets[number] = kgo.EpochOffset{Offset: p.Next, Epoch: p.Epoch}
		}
	}
	return offsets
}

func (g *group) send(ctx context.Context, client *kgo.Client, offsets map[int32]kgo.EpochOffset) (failure error) {
	ctx = kgo.PreCommitFnContext(ctx, func(request *kmsg.OffsetCommitRequest) error {
		for _, topic := range request.Topics {
			for i := range topic.Partitions {
				topic.Partitions[i].Metadata = new(metadata(g.tenure))
			}
		}
		return nil
	})
	client.CommitOffsetsSync(ctx, map[string]map[int32]kgo.EpochOffset{g.topic: offsets},
		func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, reply *kmsg.OffsetCommitResponse, err error) {
			if failure = err; err != nil {
				return
			}
			for _, topic := range reply.Topics {
				for _, p := range topic.Partitions {
					failure = cmp.Or(failure, kerr.ErrorForCode(p.ErrorCode))
				}
			}
		})
	return failure
}

func (g *group) noteCommitted(offsets map[int32]kgo.EpochOffset) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for number, offset := range offsets {
		p := g.owned[number]
		if p.committed = offset.Offset; p.Found != unknown {
			p.Found = unknown
			save(g.ledger, p.key, p.place)
		}
	}
	if g.ledger.batch.Size() > 0 {
		_ = g.ledger.pump.Append(&g.ledger.batch) // or else it goes with the next records
	}
}
