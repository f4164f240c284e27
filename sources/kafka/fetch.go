package kafka

import (
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
)

// firstRatio is how well records are taken to compress until some have been seen.
const firstRatio = 32

func (s *settings) fetchOptions() []kgo.Opt {
	sizer := &fetchSizer{budget: int64(s.MaxBytes), packed: int64(s.MaxBytes) / firstRatio, unpacked: int64(s.MaxBytes)}
	first := sizer.size()
	return []kgo.Opt{
		kgo.FetchMaxBytes(first), kgo.FetchMaxPartitionBytes(first), kgo.WithHooks(sizer),
		kgo.MaxDecompressBatchBytes(largestBatch), kgo.WithPools(new(recordPool)), kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		// A transaction's marker takes an offset, which would otherwise seem to have been missed.
		kgo.KeepControlRecords(),
	}
}

// fetchSizer keeps a fetch to its budget once decompressed. Brokers count the bytes that they send, and JSON can be fifty times those.
type fetchSizer struct {
	budget int64
	client *kgo.Client

	mu sync.Mutex
	// packed and unpacked are the bytes of recent batches.
	packed, unpacked int64
}

func (f *fetchSizer) size() int32 { return int32(min(max(f.budget*f.packed/f.unpacked, 1), f.budget)) }

// OnNewClient implements kgo.HookNewClient.
func (f *fetchSizer) OnNewClient(client *kgo.Client) { f.client = client }

// OnFetchBatchRead implements kgo.HookFetchBatchRead.
func (f *fetchSizer) OnFetchBatchRead(_ kgo.BrokerMetadata, _ string, _ int32, batch kgo.FetchBatchMetrics) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.packed, f.unpacked = f.packed+int64(batch.CompressedBytes), f.unpacked+int64(batch.UncompressedBytes)
	f.client.UpdateFetchMaxBytes(f.size(), f.size())
	if f.unpacked > 4*f.budget {
		f.packed, f.unpacked = f.packed/2, f.unpacked/2
	}
}

// recordPool spares the collector the records of each fetch, which are larger than most values.
type recordPool struct{ free sync.Pool }

// GetRecords implements kgo.PoolRecords.
func (p *recordPool) GetRecords(count int) []kgo.Record {
	if records, found := p.free.Get().(*[]kgo.Record); found && cap(*records) >= count {
		return *records
	}
	return make([]kgo.Record, count, count+count/8) // the next batch may be a little longer
}

// PutRecords implements kgo.PoolRecords.
func (p *recordPool) PutRecords(records []kgo.Record) { p.free.Put(&records) }
