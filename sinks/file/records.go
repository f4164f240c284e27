package file

import (
	"bytes"
	"encoding/json"
	"errors"
	"time"

	"runnel/internal/codec"
	"runnel/sinks"
	"runnel/sql"
	"runnel/sql/value"
)

// In a json file each record follows jsonSeparator, whose comma is a bracket
// for the first. The file ends in jsonTrailer, which the next write covers.
const jsonSeparator, jsonTrailer = ",\n", "\n]\n"

// Write implements sinks.Sink.
func (k *sink) Write(item *sinks.Item) error {
	if item.Batch != k.position.Batch {
		k.position = position{Batch: item.Batch}
	}
	s := k.seriesFor(item.Place)
	switch {
	case k.Format.Format != sql.FormatDelimited:
		return k.addRecord(s, item, nil)
	case item.Templated:
		if s.table == nil && k.HasHeader {
			s.table = codec.NewTable(k.templateColumns, true)
		}
		return k.addRecord(s, item, nil)
	}
	rows, err := item.Rows()
	for _, row := range rows {
		_ = k.addRecord(s, nil, row.Members(item.Arena)) // any row can be written as cells
	}
	return err
}

// addRecord queues an item or, if that is nil, a delimited row.
func (k *sink) addRecord(s *series, item *sinks.Item, row []value.Member) error {
	if k.position.Record++; !k.position.after(s.Last) {
		return nil // it was written before the crash
	}
	var cells []value.Value
	if item == nil {
		cells = k.arrange(s, row)
	}
	tail := s.tail()
	if room := cap(tail.data); room-len(tail.data) < room/16 {
		// append grows in many small steps, and leaves garbage of as many sizes.
		tail.data = append(make([]byte, 0, 2*room), tail.data...)
	}
	data, err := k.appendRecord(tail.data, item, cells)
	if err != nil {
		return err
	}
	added := len(data) - len(tail.data)
	tail.data, tail.records, tail.last = data, tail.records+1, k.position
	if tail.records == 1 {
		k.startChunk(s, tail)
	}
	s.records, s.size, k.buffered = s.records+1, s.size+int64(added), k.buffered+added
	if s.isFull(k.config) {
		k.endFile(s)
	}
	k.writeEarly(s, len(data))
	return nil
}

// writeEarly keeps the buffers small. A failure is for the next Flush to report: the record is safe in its queue.
func (k *sink) writeEarly(s *series, chunkSize int) {
	switch {
	case k.failure != nil:
	case k.buffered >= mostBuffered:
		k.writeWaiting()
	case chunkSize >= writeSize || len(s.queue) > 1:
		k.failure = k.writeQueue(s)
	}
}

// startChunk does what is needed only for the first record of a chunk.
func (k *sink) startChunk(s *series, first *chunk) {
	if k.markWaiting(s); s.table != nil {
		first.columns = s.table.Columns
	}
	if s.size == 0 && k.RollingSize > 0 {
		s.size = int64(len(k.appendHeader(nil, first.columns)))
	}
	if s.byAge == nil {
		s.opened, s.byAge = time.Now(), k.byAge.PushBack(s)
	}
}

// arrange returns a row's cells. A new key rolls to a file that has a column for it.
func (k *sink) arrange(s *series, row []value.Member) []value.Value {
	cells, fits := s.table.Arrange(row)
	if fits {
		return cells
	}
	narrow := s.table
	if narrow != nil {
		if s.File != nil && s.File.Shared && len(s.queue) == 0 {
			narrow = nil // someone else's columns need not go on
		}
		k.endFile(s)
	}
	s.table = narrow.Widen(row)
	cells, _ = s.table.Arrange(row)
	return cells
}

func (k *sink) appendRecord(dst []byte, item *sinks.Item, cells []value.Value) ([]byte, error) {
	if item == nil {
		return k.encode(append(k.dialect.AppendLine(dst, cells), k.ending...), len(dst)), nil
	}
	if k.FileType == typeJSON {
		if item.Templated && !json.Valid(item.Data.Bytes()) {
			return dst, errors.New("a json file needs the dataTemplate to write JSON, not " + item.Data.String())
		}
		return k.encoder.Append(append(dst, jsonSeparator...), item)
	}
	start := len(dst)
	dst, err := k.encoder.Append(dst, item)
	if !item.Templated || !bytes.HasSuffix(dst[start:], []byte("\n")) {
		dst = append(dst, k.ending...)
	}
	return k.encode(dst, start), err
}

func (k *sink) appendHeader(dst []byte, columns []string) []byte {
	if !k.HasHeader {
		return k.encode(append(dst, k.Preamble...), len(dst))
	}
	return append(k.dialect.AppendHeader(dst, columns), '\n')
}

// endFile sends the series' next record to a new file.
func (k *sink) endFile(s *series) {
	s.tail().rolls = true
	s.records, s.size, s.table = 0, 0, k.FixedTable()
	k.markWaiting(s)
	k.leaveAgeList(s)
}

func (k *sink) leaveAgeList(s *series) {
	if s.byAge != nil {
		k.byAge.Remove(s.byAge)
		s.byAge = nil
	}
}

func (k *sink) markWaiting(s *series) {
	if s.waiting {
		return
	}
	if len(k.waiting) == 0 {
		// Start early enough to have finished within the interval.
		k.writeAt = time.Now().Add(time.Duration(k.Interval) / 10 * 9)
	}
	s.waiting, k.waiting = true, append(k.waiting, s)
}
