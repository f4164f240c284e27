package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// openKafka starts franz-go's model of a cluster with one topic, and a client of it.
func (t *trial) openKafka(options ...kgo.Opt) (broker string, client *kgo.Client, err error) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "rows"))
	if err != nil {
		return "", nil, err
	}
	t.later(cluster.Close)
	broker = cluster.ListenAddrs()[0]
	if client, err = kgo.NewClient(append(options, kgo.SeedBrokers(broker))...); err == nil {
		t.later(client.Close)
	}
	return broker, client, err
}

func viaKafka(ctx context.Context, t *trial) (way, error) {
	broker, client, err := t.openKafka(kgo.DefaultProduceTopic("rows"), kgo.ProducerBatchMaxBytes(64<<10), kgo.ProducerBatchCompression(kgo.NoCompression()))
	return way{
		open: func() error {
			return cmp.Or(t.confKey(ctx, "kafka", object{"brokers": broker, "groupID": "bench"}),
				t.stream(ctx, "demo", `TYPE="kafka", DATASOURCE="rows", CONF_KEY="bench"`))
		},
		send: func(from, to int) error {
			for n := from; n < to; n++ {
				client.Produce(ctx, &kgo.Record{Value: t.play.at(n).payload}, nil)
			}
			if err := client.Flush(ctx); err != nil {
				return fmt.Errorf("producing: %w", err)
			}
			return nil
		},
	}, err
}

func toKafka(ctx context.Context, t *trial) (target, error) {
	broker, client, err := t.openKafka(kgo.ConsumeTopics("rows"))
	if err != nil {
		return target{}, err
	}
	go func() {
		for ctx.Err() == nil {
			client.PollFetches(ctx).EachRecord(func(record *kgo.Record) { t.inbox.put(record.Key, record.Value) })
		}
	}()
	return t.inbox.target("kafka", object{"brokers": broker, "topic": "rows", "sendSingle": true}, takePayload), nil
}
