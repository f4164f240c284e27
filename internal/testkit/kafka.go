package testkit

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Kafka is franz-go's model of a cluster, on loopback.
type Kafka struct {
	*kfake.Cluster
	// Brokers are its addresses, with commas between.
	Brokers string
	// Login is what its clients need, if it has SASL.
	Login []kgo.Opt
	t     testing.TB
}

// StartKafka starts a cluster, which has three brokers unless the options say otherwise.
func StartKafka(t testing.TB, options ...kfake.Opt) *Kafka {
	t.Helper()
	cluster, err := kfake.NewCluster(append(options, kfake.GroupMinSessionTimeout(100*time.Millisecond))...)
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	return &Kafka{Cluster: cluster, Brokers: strings.Join(cluster.ListenAddrs(), ","), t: t}
}

// Client returns a client, which the caller closes.
func (k *Kafka) Client(options ...kgo.Opt) *kgo.Client {
	k.t.Helper()
	client, err := kgo.NewClient(append(slices.Concat(options, k.Login), kgo.SeedBrokers(strings.Split(k.Brokers, ",")...))...)
	require.NoError(k.t, err)
	return client
}

// Produce writes each record to the partition that it names.
func (k *Kafka) Produce(records ...*kgo.Record) {
	k.t.Helper()
	client := k.Client(kgo.RecordPartitioner(kgo.ManualPartitioner()))
	defer client.Close()
	require.NoError(k.t, client.ProduceSync(k.t.Context(), records...).FirstErr())
}

// Send deals out values to the first partitions of a topic.
func (k *Kafka) Send(topic string, partitions int32, values ...string) {
	k.t.Helper()
	var records []*kgo.Record
	var turn int32
	for _, text := range values {
		records, turn = append(records, &kgo.Record{Topic: topic, Partition: turn, Value: []byte(text)}), (turn+1)%partitions
	}
	k.Produce(records...)
}

// Count returns how many records a topic has ever had.
func (k *Kafka) Count(topic string) (count int64) {
	for _, partition := range k.PartitionInfos(topic) {
		count += partition.HighWatermark
	}
	return count
}

// Committed returns the sum of a group's offsets in a topic.
func (k *Kafka) Committed(group, topic string) (sum int64) {
	if info := k.GroupInfo(group); info != nil {
		for _, commit := range info.Commits[topic] {
			sum += commit.Offset
		}
	}
	return sum
}

// Records waits until a topic has some number of records, and returns all that it then has.
func (k *Kafka) Records(topic string, least int) (records []*kgo.Record) {
	k.t.Helper()
	client := k.Client(kgo.ConsumeTopics(topic), kgo.MetadataMinAge(50*time.Millisecond), kgo.FetchMaxWait(50*time.Millisecond))
	defer client.Close()
	ctx, cancel := context.WithTimeout(k.t.Context(), Patience)
	defer cancel()
	for len(records) < least || int64(len(records)) < k.Count(topic) {
		records = append(records, client.PollFetches(ctx).Records()...)
		require.NoError(k.t, ctx.Err(), "%s has %d records", topic, len(records))
	}
	return records
}
