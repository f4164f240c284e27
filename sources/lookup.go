package sources

import (
	"context"

	"runnel/internal/props"
	"runnel/sql/value"
)

// Lookup is a checked lookup table.
type Lookup struct {
	Cache Cache
	// Fill, if it is set, starts a source that keeps the table's rows as its positions. It runs for as long as the table exists.
	Fill Starter
	// Version, if it is set, gives another number whenever the rows have changed. Until then what was found holds.
	Version func() uint64
	// Open makes no contact yet.
	Open func() Finder
}

// Cache holds the properties under "lookup".
type Cache struct {
	Enabled bool `json:"cache" doc:"Keep what was found, instead of asking again for each batch of messages."`
	// Seconds is 0 for no limit.
	Seconds     uint32     `json:"cacheTtl" default:"600" doc:"The seconds for which it is kept. 0 is for as long as there is room."`
	MissingKeys bool       `json:"cacheMissingKey" doc:"Also keep that a key was not found."`
	Size        props.Size `json:"cacheSize" default:"8MiB" doc:"The most that each rule keeps."`
}

// Finder searches a table. One goroutine at a time calls it.
type Finder interface {
	// Find passes on, as a JSON object, each row whose columns equal one of the keys, once. No value in a
	// key is null, and one that a column could not hold matches nothing. After an error it is tried again.
	Find(ctx context.Context, columns []string, keys [][]value.Value, found func(row []byte)) error
	Close()
}
