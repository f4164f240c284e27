// Package memory is the source that takes what other rules give to the memory action.
package memory

import (
	"errors"
	"fmt"

	"runnel/internal/mqttconn"
	"runnel/internal/pipes"
	"runnel/internal/props"
	"runnel/sources"
	"runnel/sql"
)

type settings struct {
	_ struct{} `ignore:"bufferLength concurrency lookup"`
}

func checkSettings(set props.Set) error { return props.Decode(set, new(settings)) }

func check(stream *sql.Stream, set props.Set) error {
	if err := mqttconn.CheckFilter(stream.Options.Datasource); err != nil {
		return fmt.Errorf("DATASOURCE: %w", err)
	}
	return checkSettings(set)
}

// Type declares the source. A lookup table can take so many bytes.
func Type(hub *pipes.Hub, tableSize int64) sources.Type {
	return sources.Type{
		Name: "memory", Declaration: props.Declared[settings](), Inherit: props.Set.Over, Defaults: props.Set{}, Positioned: true,
		Doc:           "Takes the rows that other rules give to the memory action.",
		DatasourceDoc: "A topic, which can have the wildcards + and # as in MQTT.",
		CheckSettings: checkSettings,
		Hears:         func(stream *sql.Stream, pipe string) bool { return mqttconn.Overlap(stream.Options.Datasource, pipe) },
		Check: func(stream *sql.Stream, set props.Set) (sources.Starter, error) {
			return func(to sources.Receiver, _ bool) sources.Source {
				return hub.Listen(stream.Name, stream.Options.Datasource, to, nil)
			}, check(stream, set)
		},
		CheckLookup: func(table *sql.Stream, set props.Set) (*sources.Lookup, error) {
			if table.Options.Key == "" {
				return nil, errors.New(`a lookup table in memory needs the column that tells its rows apart, as in KEY="id"`)
			}
			finder := pipes.Finder{Hub: hub, Name: table.Name}
			return &sources.Lookup{
				Open: func() sources.Finder { return finder }, Version: finder.Version,
				Fill: func(to sources.Receiver, _ bool) sources.Source {
					return hub.Listen(table.Name, table.Options.Datasource, to, &pipes.Table{Name: table.Name, Key: table.Options.Key, MaxSize: tableSize})
				},
			}, check(table, set)
		},
	}
}
