package sqldb

import (
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/disk"
	"runnel/internal/fileroot"
)

func TestAWriterOutwaitsOurOwnQueryUnlessItIsStuck(t *testing.T) {
	dir := t.TempDir()
	file, err := sqlite3.Open(filepath.Join(dir, "a.db"))
	require.NoError(t, err)
	require.NoError(t, file.Exec(`CREATE TABLE b (n); INSERT INTO b VALUES (1);
		CREATE TABLE a AS WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 20000) SELECT n FROM c`))
	require.NoError(t, file.Close())
	roots, err := fileroot.New(disk.OS{}, []string{dir}, nil)
	require.NoError(t, err)
	db, err := (&Settings{URL: "a.db"}).Check(roots)
	require.NoError(t, err)

	writeWhileReading := func(pause time.Duration) (err error) {
		synctest.Test(t, func(t *testing.T) {
			reader, writer, written := db.NewConn(ReadOnly), db.NewWriter(Destination{Table: TableName{Name: "b"}}), make(chan error, 1)
			defer reader.Close()
			defer writer.Close()
			_, failure := reader.Query(t.Context(), Statement{Text: "SELECT n FROM a"}, func(row *Row) error {
				if n := row.Cells[0].Int(); n == 1 {
					go func() { written <- writer.Truncate(t.Context()) }()
				} else if n%1000 == 0 {
					time.Sleep(pause)
				}
				return nil
			})
			assert.NoError(t, failure)
			err = <-written
		})
		return err
	}
	assert.ErrorIs(t, writeWhileReading(2*lockTimeout), sqlite3.BUSY)
	assert.NoError(t, writeWhileReading(lockTimeout/10))
}
