package kafka

import (
	"context"
	"encoding/binary"
	"strconv"
	"strings"

	"runnel/internal/journal"
	"runnel/sources"
)

// unknown is an offset or an epoch that there is none of.
const unknown = -1

// The positions are these two structs, little-endian, under the keys cluster/topic/group/ and cluster/topic/group/partition.
// The cluster goes by its id, so that its brokers can change.
type (
	topicMark struct {
		ID [16]byte
		// Old counts the partitions that it had when it was first seen. The others are read from their start.
		Old int32
	}
	place struct {
		Next  int64
		Epoch int32
		// Tenure names the time in which we had the partition from the group, as our commits do.
		Tenure uint32
		// Found is the offset that the group had at the start of that time, until we have committed ours.
		Found int64
	}
)

// ledger makes batches of records and positions, and remembers the positions from one session to the next.
type ledger struct {
	pump      *sources.Pump
	positions map[string][]byte
	batch     journal.Batch
	// prefix is the key of the topic.
	prefix string
}

func newLedger(pump *sources.Pump, stored map[string][]byte) *ledger {
	if stored == nil {
		stored = map[string][]byte{}
	}
	return &ledger{pump: pump, positions: stored}
}

func (l *ledger) key(partition int32) string { return l.prefix + strconv.Itoa(int(partition)) }

func load[T topicMark | place](l *ledger, key string) (position T, found bool) {
	_, err := binary.Decode(l.positions[key], binary.LittleEndian, &position)
	return position, err == nil
}

func save[T topicMark | place](l *ledger, key string, position T) {
	l.positions[key], _ = binary.Append(l.positions[key][:0], binary.LittleEndian, position) // both have a fixed size
	l.batch.SetPosition(key, l.positions[key])
}

// open turns to a topic. If that has been deleted and made again, the places in the former one are forgotten.
func (l *ledger) open(t *topicInfo, group string) topicMark {
	l.prefix = t.cluster + "/" + t.name + "/" + group + "/"
	mark, found := load[topicMark](l, l.prefix)
	switch {
	case !found:
		mark = topicMark{ID: t.id, Old: t.partitions}
	case t.partitions == 0 || t.id == mark.ID:
		return mark
	case mark.ID == [16]byte{}: // it was missing, or the cluster gave no ids before
		mark.ID = t.id
	default:
		mark = topicMark{ID: t.id}
		for key := range l.positions {
			if partition, has := strings.CutPrefix(key, l.prefix); has && !strings.Contains(partition, "/") {
				delete(l.positions, key)
				l.batch.SetPosition(key, nil)
			}
		}
	}
	save(l, l.prefix, mark)
	return mark
}

// deliver fails only if the context ends. The batch is then still here, ahead of any other.
func (l *ledger) deliver(ctx context.Context) error { return l.pump.Deliver(ctx, &l.batch) }
