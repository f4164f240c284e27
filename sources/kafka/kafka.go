// Package kafka is the source that consumes a Kafka topic, alone or in a consumer group.
package kafka

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"runnel/internal/kafkaconn"
	"runnel/internal/props"
	"runnel/sources"
	"runnel/sql"
)

const (
	earliest, latest = "earliest", "latest"
	// largestBatch bounds a fetch, and what one batch of records may be once decompressed.
	largestBatch = 64 << 20
)

type settings struct {
	kafkaconn.Config
	GroupID        string         `json:"groupID" doc:"The consumer group, whose members divide the topic's partitions."`
	Partition      *uint16        `json:"partition" doc:"Without a group, the only partition to read; all are read if it is not set."`
	StartFrom      string         `json:"startFrom" choices:"earliest latest" doc:"Where to begin in a topic that was never read: by default earliest in a group, and latest without one."`
	MaxBytes       props.Size     `json:"maxBytes" default:"256KiB" doc:"How much to fetch from a broker at a time, once decompressed; a larger batch of records still comes whole."`
	SessionTimeout props.Duration `json:"sessionTimeout" default:"30s" doc:"How long a member of the group may be silent before the others get its partitions."`

	_ struct{} `ignore:"maxAttempts bufferLength concurrency useInt64ForWholeNumber"`
	_ struct{} `refuse:"decompression interval sendInterval mergeField merger payloadField payloadBatchField payloadFormat"`
}

func parse(set props.Set) (*settings, error) {
	s := new(settings)
	if err := props.Decode(set, s); err != nil {
		return nil, err
	}
	switch {
	case s.MaxBytes < 1 || s.MaxBytes > largestBatch:
		return nil, errors.New("maxBytes: expected a size up to 64MiB")
	case time.Duration(s.SessionTimeout) < 100*time.Millisecond || time.Duration(s.SessionTimeout) > time.Hour:
		return nil, errors.New("sessionTimeout: expected from 100ms to 1h")
	case s.GroupID == "":
		s.StartFrom = cmp.Or(s.StartFrom, latest)
	case s.Partition != nil && *s.Partition != 0: // eKuiper's own settings have 0 beside a group
		return nil, errors.New("give groupID or partition, not both")
	default:
		s.Partition = nil
	}
	return s, cmp.Or(s.Check(), s.CheckOptions(s.fetchOptions()...))
}

// Type declares the source.
func Type(maxPayload int) sources.Type {
	return sources.Type{
		Name: "kafka", Doc: "Consumes a Kafka topic, alone or in a consumer group.", DatasourceDoc: "The topic.",
		Declaration: props.Declared[settings](), MetaNames: []string{"key", "partition", "offset", "timestamp", "headers"},
		Positioned: true, Inherit: kafkaconn.Inherit, Defaults: props.Set{"brokers": props.JSON("127.0.0.1:9092")},
		Preview:         props.Set{"groupID": props.JSON(""), "startFrom": props.JSON(latest), "partition": props.JSON[*int](nil)},
		ConnectionProps: props.Declared[kafkaconn.Config]().Known,
		CheckSettings: func(set props.Set) error {
			_, err := parse(set)
			return err
		},
		Connect: func(set props.Set) (sources.Connection, error) {
			s, err := parse(set)
			if err != nil {
				return nil, err
			}
			return s.StartProbe(), nil
		},
		Check: func(stream *sql.Stream, set props.Set) (sources.Starter, error) {
			topic := stream.Options.Datasource
			if err := kafkaconn.CheckTopic(topic); err != nil {
				return nil, fmt.Errorf("DATASOURCE: %w", err)
			}
			s, err := parse(set)
			return func(to sources.Receiver, _ bool) sources.Source { return start(s, topic, maxPayload, to) }, err
		},
	}
}
