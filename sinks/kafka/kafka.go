// Package kafka is the action that produces records to a Kafka topic.
package kafka

import (
	"cmp"
	"encoding/json"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"runnel/internal/kafkaconn"
	"runnel/internal/outbox"
	"runnel/internal/props"
	"runnel/sinks"
)

const (
	allReplicas = -1
	// widestRound is how many records go at once. A long round trip is paid for each round.
	widestRound = 2048
	// retries is how often the client tries by itself, before its reason goes to the status.
	retries = 3
)

type cluster = kafkaconn.Config

type config struct {
	outbox.Config
	cluster
	Topic        string          `json:"topic" required:"true" syntax:"template" doc:"The topic, which can be a template."`
	Key          string          `json:"key" syntax:"template" doc:"The record's key, which can be a template; records with one key keep their order, in one partition."`
	Headers      json.RawMessage `json:"headers" doc:"The record's headers: an object of templates, or a template that writes an object."`
	RequiredACKs int             `json:"requiredACKs" default:"-1" doc:"Who must confirm a record: -1 all replicas in sync, which also makes writes idempotent; 1 the leader; 0 nobody."`
	BatchBytes   props.Size      `json:"batchBytes" default:"1MiB" doc:"The largest batch of records for a partition, before compression, and so the largest record."`

	_ struct{} `amend:"compression" choices:"none gzip snappy lz4 zstd" doc:"How Kafka's batches are compressed. Consumers see no difference."`
	_ struct{} `amend:"batchSize" doc:"With lingerInterval, so many records go together, up to 2,048. Each stays a record of its own."`
	_ struct{} `amend:"lingerInterval" doc:"How long a record waits for others to go with it."`
	_ struct{} `ignore:"maxAttempts"`

	layout   *layout
	producer []kgo.Opt
	// Records wait up to linger for there to be enough.
	enough int
	linger time.Duration
}

// Type declares the action.
func Type(budget *outbox.Budget) sinks.Type {
	check := func(set props.Set) (*sinks.Action, error) {
		c := new(config)
		if err := props.Decode(set, c); err != nil {
			return nil, err
		}
		if err := c.check(); err != nil {
			return nil, err
		}
		return budget.NewAction(&c.Config, c.layout.template(), func(sinks.Env) outbox.Target { return newTarget(c) })
	}
	return sinks.Type{Name: "kafka", Doc: "Produces each result as a record of a Kafka topic.", Declaration: props.Declared[config](), Check: check}
}

// check takes compression and batches for the producer: as in eKuiper, they leave a record's value as it is.
func (c *config) check() (err error) {
	acks, known := map[int]kgo.Acks{allReplicas: kgo.AllISRAcks(), 0: kgo.NoAck(), 1: kgo.LeaderAck()}[c.RequiredACKs]
	switch {
	case !known:
		return errors.New("requiredACKs: expected -1, 0 or 1")
	case c.BatchBytes < 512 || c.BatchBytes > 64<<20:
		return errors.New("batchBytes: expected from 512 bytes to 64MiB")
	}
	if err = c.Check(); err != nil {
		return err
	}
	codec := map[string]kgo.CompressionCodec{
		"gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(), "lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
	}[c.Compression]
	c.producer = []kgo.Opt{
		kgo.RequiredAcks(acks), kgo.ProducerBatchCompression(codec), kgo.ProducerBatchMaxBytes(int32(c.BatchBytes)),
		// All of a round is buffered before any is sent, so a failure takes with it all that follows in its partition.
		kgo.ManualFlushing(), kgo.MaxBufferedRecords(widestRound), kgo.ProducerLinger(0),
		kgo.RecordPartitioner(kgo.StickyKeyPartitioner(nil)), kgo.RecordRetries(retries), kgo.UnknownTopicRetries(retries - 1), kgo.AllowAutoTopicCreation(),
	}
	if c.RequiredACKs != allReplicas {
		c.producer = append(c.producer, kgo.DisableIdempotentWrite())
	}
	if c.enough, c.linger = widestRound, time.Duration(c.LingerInterval); c.linger > 0 && c.BatchSize > 0 {
		c.enough = int(min(c.BatchSize, widestRound))
	}
	c.Compression, c.BatchSize, c.LingerInterval = "", 0, 0
	c.layout, err = newLayout(c.Topic, c.Key, c.Headers)
	return cmp.Or(err, c.CheckOptions(c.producer...))
}
