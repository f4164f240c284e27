package sqldb

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/sql/value"
)

func TestTemplatesBindValuesAndDropOnlyPaging(t *testing.T) {
	db := &Database{dialect: &postgres}
	for query, want := range map[string]string{
		"select * from t where a > {{.a}} and b > '{{ .b }}' limit 5;":      "select * from t where a > $1::bigint and b > $2",
		"select '; -- limit 1' /* {{.a}} */ from t order by a, b":           "select '; -- limit 1'   from t",
		"select * from t ORDER BY a ASC\nLIMIT 10 -- it's few":              "select * from t",
		"select * from t order by a desc limit 1":                           "select * from t order by a desc limit 1",
		"select * from t order by abs(a) desc, b limit 1":                   "select * from t order by abs(a) desc, b limit 1",
		"select * from t order by a limit 1 offset 2":                       "select * from t order by a limit 1 offset 2",
		"select * from t order by a fetch first 5 rows only":                "select * from t",
		"select distinct on (a) * from t order by a, b":                     "select distinct on (a) * from t order by a, b",
		"select * from (select * from t order by a desc limit 1) u limit 9": "select * from (select * from t order by a desc limit 1) u",
		"select '{{1,2},{3,4}}'::int[]":                                     "select '{{1,2},{3,4}}'::int[]",
	} {
		template, err := db.ParseTemplate(query)
		require.NoError(t, err)
		template.DropPaging()
		assert.Equal(t, want, db.Build("").Template(template, true, func(string) value.Value { return value.NewInt(1) }).Statement().Text)
	}
}
