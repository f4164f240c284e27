package kafka

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// topicInfo is what a cluster says of a topic. One that does not exist has no partitions.
type topicInfo struct {
	cluster, name string
	id            [16]byte
	partitions    int32
}

func describe(ctx context.Context, client *kgo.Client, name string) (*topicInfo, error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &name}}
	reply, err := request.RequestWith(ctx, client)
	if err != nil {
		return nil, err
	}
	info := &topicInfo{name: name}
	if reply.ClusterID != nil {
		info.cluster = *reply.ClusterID
	}
	for _, topic := range reply.Topics {
		if err := kerr.ErrorForCode(topic.ErrorCode); err == nil {
			info.id, info.partitions = topic.TopicID, int32(len(topic.Partitions))
		} else if !errors.Is(err, kerr.UnknownTopicOrPartition) {
			return nil, fmt.Errorf("topic %s: %w", name, err)
		}
	}
	return info, nil
}

// endOffsets returns where the next record of each partition will be.
func endOffsets(ctx context.Context, client *kgo.Client, topic string, partitions []int32) (map[int32]int64, error) {
	const end, readCommitted = -1, 1
	if len(partitions) == 0 {
		return nil, nil
	}
	asked := kmsg.ListOffsetsRequestTopic{Topic: topic}
	for _, number := range partitions {
		asked.Partitions = append(asked.Partitions, kmsg.ListOffsetsRequestTopicPartition{Partition: number, Timestamp: end, CurrentLeaderEpoch: unknown})
	}
	request := kmsg.NewPtrListOffsetsRequest()
	request.IsolationLevel, request.Topics = readCommitted, []kmsg.ListOffsetsRequestTopic{asked}
	reply, err := request.RequestWith(ctx, client)
	if err != nil {
		return nil, err
	}
	ends := map[int32]int64{}
	for _, t := range reply.Topics {
		for _, p := range t.Partitions {
			if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
				return nil, fmt.Errorf("partition %d of %s: %w", p.Partition, topic, err)
			}
			ends[p.Partition] = p.Offset
		}
	}
	return ends, nil
}
