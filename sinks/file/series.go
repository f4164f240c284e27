package file

import (
	"container/list"
	"os"
	"slices"
	"time"

	"runnel/internal/codec"
	"runnel/internal/disk"
)

// series is the files of one rendered path, one after the other.
type series struct {
	entry
	handle disk.File
	// identity tells whether the file's name still leads to the handle.
	identity os.FileInfo
	// torn says that the file may hold bytes past End that will be written again.
	torn bool
	// refused says that the last try to create a file failed.
	refused bool
	// prepared is set once the counts below reflect what is on disk.
	prepared bool
	// unrecorded says that the ledger is behind, and waiting that the series is among the sink's waiting ones.
	unrecorded, waiting bool

	queue []chunk
	// These describe the file that the next record goes to, with the queue counted in.
	records uint64
	size    int64
	table   *codec.Table
	opened  time.Time

	// The series' places in the sink's lists of open handles and of unfinished files.
	byUse, byAge *list.Element
}

// chunk is records that wait for the same file.
type chunk struct {
	data    []byte
	records uint64
	last    position
	columns []string
	// rolls says that the file is finished after them.
	rolls bool
}

// tail returns the chunk that the next record goes to.
func (s *series) tail() *chunk {
	switch count := len(s.queue); {
	case count > 0 && !s.queue[count-1].rolls:
	case count < cap(s.queue):
		s.queue = s.queue[:count+1]
		s.queue[count] = chunk{data: s.queue[count].data[:0]}
	default:
		s.queue = append(s.queue, chunk{})
	}
	return &s.queue[len(s.queue)-1]
}

// recount makes the counts agree with the current file, after that was found, adopted or lost.
func (s *series) recount(c *config) {
	if slices.ContainsFunc(s.queue, func(queued chunk) bool { return queued.rolls }) {
		return // they describe a later file
	}
	s.records, s.size = 0, 0
	if s.File != nil {
		s.records, s.size = s.File.Records, s.File.Written
	}
	if len(s.queue) > 0 {
		s.records, s.size = s.records+s.queue[0].records, s.size+int64(len(s.queue[0].data))
	} else if s.table = c.FixedTable(); s.table == nil && s.File != nil && s.File.Columns != nil {
		s.table = codec.NewTable(s.File.Columns, false)
	}
}

func (s *series) isFull(c *config) bool {
	return c.RollingCount > 0 && s.records >= c.RollingCount || c.RollingSize > 0 && s.size >= int64(c.RollingSize)
}
