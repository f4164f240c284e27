package sql

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
	"time"

	"runnel/internal/fileroot"
	"runnel/internal/props"
	"runnel/internal/sqldb"
	"runnel/sources"
	"runnel/sql/timeformat"
	"runnel/sql/value"
)

const shortestInterval, defaultInterval = 10 * time.Millisecond, time.Second

type settings struct {
	sqldb.Settings
	Interval props.Duration `json:"interval" doc:"The time between queries. Without it, an index is polled each second, and anything else is read once."`
	Table    tableSettings  `json:"internalSqlQueryCfg" doc:"A table to read."`
	Query    querySettings  `json:"templateSqlQueryCfg" doc:"A query to read instead."`
	Lookup   sources.Cache  `json:"lookup" doc:"The cache of a lookup table."`

	_ struct{} `ignore:"bufferLength concurrency"`
	_ struct{} `refuse:"decompression sendInterval mergeField merger payloadField payloadBatchField payloadFormat"`
}

type tableSettings struct {
	Table string `json:"table" doc:"As name or schema.name. It is DATASOURCE if unset."`
	Limit uint32 `json:"limit" doc:"With an index, the new rows that one query asks for; a full page is followed at once by the next. Without, all that is read."`
	indexes
}

type querySettings struct {
	SQL   string   `json:"templateSql" syntax:"template" doc:"A SELECT, in which {{.name}} is a parameter: the value of that index field, or of that key of a lookup."`
	Limit uint32   `json:"limit" doc:"The most rows of one reading, without an index."`
	Names []string `json:"columnNames" doc:"A name for each column of the result, in order, as where several have the same. It cannot go with an index or a lookup."`
	indexes
}

type indexes struct {
	indexField
	Fields []indexField `json:"indexFields" doc:"In place of indexField, several columns. They are compared in order, as words are by their letters."`
}

type indexField struct {
	Name   string          `json:"indexField" doc:"A column that never goes down as rows are added, by which the new ones are found."`
	Value  json.RawMessage `json:"indexValue" doc:"The value after which to start. Without it all rows are read."`
	Type   string          `json:"indexFieldType" doc:"DATETIME says that indexValue is one."`
	Format string          `json:"dateTimeFormat" doc:"The pattern of such an indexValue, as in YYYY-MM-dd HH:mm:ss."`
}

// plan is checked settings.
type plan struct {
	db    *sqldb.Database
	from  sqldb.Relation
	limit int
	// names, if set, replace those of a query's columns.
	names []string
	// index has the columns by which new rows are known, and initial their values to start after, or null.
	index   []string
	initial []value.Value
	// interval is 0 for reading once.
	interval time.Duration
	cache    sources.Cache
	topic    []byte
	// key names a position in just these rows, in this order. It is empty if none is kept.
	key string
}

func parse(set props.Set, roots *fileroot.Roots) (p *plan, err error) {
	var s settings
	if err := props.Decode(set, &s); err != nil {
		return nil, err
	}
	p = &plan{interval: time.Duration(s.Interval), cache: s.Lookup}
	if p.interval != 0 && p.interval < shortestInterval {
		return nil, errors.New("interval: it must be at least 10 ms")
	}
	table, query := &s.Table, &s.Query
	if p.db, err = s.Check(roots); err != nil {
		return nil, err
	}
	if query.SQL != "" {
		if p.from.Query, err = p.db.ParseTemplate(query.SQL); err != nil {
			return nil, within("templateSqlQueryCfg: templateSql", err)
		}
		p.limit, p.names = int(min(query.Limit, 1<<30)), query.Names
		if (p.limit > 0 || len(p.names) > 0) && (query.Name != "" || len(query.Fields) > 0) {
			return nil, errors.New("templateSqlQueryCfg: limit and columnNames cannot go with an index")
		}
		return p, within("templateSqlQueryCfg", p.addIndexes(&query.indexes))
	}
	if query.Name != "" || len(query.Fields) > 0 {
		return nil, errors.New("templateSqlQueryCfg: templateSql is required")
	}
	if p.limit = int(min(table.Limit, 1<<30)); table.Table != "" {
		if p.from.Table, err = sqldb.ParseTableName(table.Table); err != nil {
			return nil, within("internalSqlQueryCfg: table", err)
		}
	}
	return p, within("internalSqlQueryCfg", p.addIndexes(&table.indexes))
}

func within(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", name, err)
}

func (p *plan) addIndexes(given *indexes) error {
	if given.Name != "" {
		if len(given.Fields) > 0 {
			return errors.New("give indexField or indexFields, not both")
		}
		return p.addIndex(&given.indexField)
	}
	for _, field := range given.Fields {
		if err := p.addIndex(&field); err != nil {
			return within("indexFields", err)
		}
	}
	return nil
}

func (p *plan) addIndex(field *indexField) error {
	if field.Name == "" || p.placeOf(field.Name) >= 0 {
		return errors.New("each needs an indexField of its own")
	}
	initial, err := field.initial(p.db)
	p.index, p.initial = append(p.index, field.Name), append(p.initial, initial)
	return within("indexValue of "+field.Name, err)
}

func (f *indexField) initial(db *sqldb.Database) (value.Value, error) {
	if f.Value == nil || string(f.Value) == `""` {
		return value.NewNull(), nil
	}
	v, err := value.ParseJSON(f.Value, 1, new(value.Arena))
	switch {
	case err != nil || v.Kind() >= value.Array:
		return v, errors.New("expected a number or text")
	case v.IsNull() || !strings.EqualFold(f.Type, "DATETIME") || !db.HasTimes():
		return v, nil
	case f.Format == "" || v.Kind() != value.Text:
		return v.Cast(value.Time, nil)
	}
	format, err := timeformat.Compile(f.Format)
	if err != nil {
		return v, within("dateTimeFormat", err)
	}
	t, err := format.Parse(v.Text())
	if err != nil { // the manual of eKuiper has values that do not fit their format
		if plain, failure := v.ToTime(); failure == nil {
			return value.NewTime(plain), nil
		}
	}
	return value.NewTime(t), err
}

func (p *plan) placeOf(indexField string) int {
	return slices.IndexFunc(p.index, func(name string) bool { return strings.EqualFold(name, indexField) })
}

// prepareToRead checks what a stream or a scanned table needs, and a lookup does not.
func (p *plan) prepareToRead(isTable bool) error {
	if query := p.from.Query; query != nil {
		for _, name := range query.Names() {
			if at := p.placeOf(name); at < 0 || p.initial[at].IsNull() {
				return fmt.Errorf("templateSqlQueryCfg: {{.%s}} needs an indexField of that name, with an indexValue to start from", name)
			}
		}
		if len(p.index) > 0 {
			query.DropPaging()
		}
	}
	if isTable {
		p.interval = 0
		return nil
	}
	if len(p.index) > 0 {
		p.interval = cmp.Or(p.interval, defaultInterval)
	}
	hash := fnv.New64a()
	// The credentials and the options can change without the rows being others.
	place, _, _ := strings.Cut(p.db.Name[strings.LastIndexByte(p.db.Name, '@')+1:], "?")
	fmt.Fprintf(hash, "%q %q %q %s", place, p.from, p.index, value.NewArray(p.initial).AppendJSON(nil))
	p.key = fmt.Sprintf("%x", hash.Sum64())
	return nil
}
