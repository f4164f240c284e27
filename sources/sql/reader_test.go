package sql

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/ncruces/go-sqlite3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/disk"
	"runnel/internal/fileroot"
	"runnel/internal/journal"
	"runnel/internal/props"
	"runnel/sources"
	"runnel/sql"
)

// plant is a SQLite file with the table t, and a journal that takes only so many batches before the source is killed.
type plant struct {
	sources.Receiver
	t     *testing.T
	db    *sqlite3.Conn
	kind  sources.Type
	added int

	batchesLeft int
	positions   map[string][]byte
	got         []int
	unreadable  []string
	ended       bool
}

func newPlant(t *testing.T) *plant {
	dir := t.TempDir()
	roots, err := fileroot.New(disk.OS{}, []string{dir}, nil)
	require.NoError(t, err)
	db, err := sqlite3.OpenContext(context.Background(), filepath.Join(dir, "a.db"))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	p := &plant{t: t, db: db, kind: Type(roots, 64<<10), positions: map[string][]byte{}}
	p.exec("PRAGMA synchronous = OFF; CREATE TABLE t (n integer, run integer, padding text)")
	return p
}

func (p *plant) exec(statement string) { require.NoError(p.t, p.db.Exec(statement)) }

// add appends rows, of which some 13 fill a batch.
func (p *plant) add(count, run int) {
	for range count {
		p.exec(fmt.Sprintf("INSERT INTO t VALUES (%d, %d, hex(zeroblob(5000)))", p.added, run))
		p.added++
	}
}

func (p *plant) Positions() (map[string][]byte, error) { return maps.Clone(p.positions), nil }
func (p *plant) End()                                  { p.ended = true }

func (p *plant) Append(batch *journal.Batch) error {
	if p.batchesLeft--; p.batchesLeft < 0 {
		return errors.New("killed")
	}
	batch.Positions(func(key, position []byte) {
		if p.positions[string(key)] = slices.Clone(position); len(position) == 0 {
			delete(p.positions, string(key))
		}
	})
	for m := batch.Messages(); m.Next(); {
		if m.Flags&journal.Unreadable != 0 {
			p.unreadable = append(p.unreadable, string(m.Payload))
			continue
		}
		digits, _, _ := strings.Cut(strings.TrimPrefix(string(m.Payload), `{"n":`), ",")
		n, err := strconv.Atoi(digits)
		assert.NoError(p.t, err)
		p.got = append(p.got, n)
	}
	batch.Reset()
	return nil
}

// run lets a source work until it waits, and returns its problem.
func (p *plant) run(settings string, isTable bool, batches int) string {
	set, err := props.Parse([]byte(`{"url": "a.db", ` + settings + `}`))
	require.NoError(p.t, err)
	start, err := p.kind.Check(&sql.Stream{IsTable: isTable, Options: sql.StreamOptions{Datasource: "t"}}, set)
	require.NoError(p.t, err)
	p.batchesLeft = batches
	source := start(p, true)
	synctest.Wait()
	source.Stop()
	return source.Status().Problem
}

func (p *plant) all() (numbers []int) {
	for n := range p.added {
		numbers = append(numbers, n)
	}
	return numbers
}

const unlimited = 1 << 30

func TestEachRowComesOnceWhereverAKillFalls(t *testing.T) {
	for _, settings := range []string{
		`"internalSqlQueryCfg": {"indexField": "run"}`,
		`"internalSqlQueryCfg": {"indexField": "run", "limit": 5}`,
		`"internalSqlQueryCfg": {"indexFields": [{"indexField": "run", "indexValue": -1}, {"indexField": "n"}], "limit": 20}`,
		`"templateSqlQueryCfg": {"templateSql": "SELECT * FROM t WHERE run >= {{.run}} LIMIT 3", "indexField": "run", "indexValue": 0}`,
		`"templateSqlQueryCfg": {"templateSql": "SELECT * FROM t WHERE run > {{.run}} ORDER BY run LIMIT 3", "indexField": "run", "indexValue": -1}`,
	} {
		synctest.Test(t, func(t *testing.T) {
			p, random, run := newPlant(t), rand.New(rand.NewPCG(1, 2)), 0
			for range 16 {
				if random.IntN(2) == 0 || strings.Contains(settings, "run > ") { // which itself leaves out rows that come late
					run++
				}
				p.add(random.IntN(45), run)
				assert.Empty(t, p.run(settings, false, random.IntN(4)))
			}
			p.add(1, run+1)
			p.run(settings, false, unlimited)
			assert.Equal(t, p.all(), slices.Sorted(slices.Values(p.got)), settings)
			assert.Len(t, p.positions, 2, "those of earlier runs are forgotten")
			p.run(settings, false, 0)
			assert.Zero(t, p.batchesLeft, "an idle source writes nothing")
		})
	}
}

func TestReadingOnceGoesOnAfterAKillUnlessTheResultHasChanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const once = `"interval": 0`
		p := newPlant(t)
		p.add(100, 0)
		for !p.ended {
			p.run(once, false, 1)
		}
		p.run(once, false, unlimited)
		assert.Equal(t, p.all(), p.got)

		clear(p.positions)
		p.run(once, false, 2)
		p.exec("DELETE FROM t WHERE n = 0")
		p.got = nil
		p.run(once, false, unlimited)
		assert.Equal(t, p.all()[1:], p.got)
	})
}

func TestATableIsReadWholeEachTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPlant(t)
		p.add(30, 0)
		p.exec("INSERT INTO t VALUES (-1, 1, hex(zeroblob(40000)))")
		for range 2 {
			p.got, p.unreadable, p.ended = nil, nil, false
			p.run(`"interval": 10, "internalSqlQueryCfg": {"indexField": "run", "limit": 4}`, true, unlimited)
			assert.Equal(t, p.all(), p.got)
			assert.True(t, p.ended)
			require.Len(t, p.unreadable, 1)
			assert.Contains(t, p.unreadable[0], `{"n":-1,`)
		}
	})
}

func TestTooLongARunIsAProblemThatSaysWhatToDo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPlant(t)
		p.exec(fmt.Sprintf("INSERT INTO t WITH RECURSIVE c(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM c WHERE n < %d) SELECT n, 0, '' FROM c", longestRun))
		assert.Contains(t, p.run(`"internalSqlQueryCfg": {"indexField": "run"}`, false, unlimited), "add a column")
		assert.Len(t, p.got, longestRun)
	})
}
