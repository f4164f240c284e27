package demo

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWatcherShowsEachNewWholeLineOnce(t *testing.T) {
	var out strings.Builder
	dir := t.TempDir()
	path, watcher := filepath.Join(dir, "a.csv"), NewWatcher(&out, filepath.Join(dir, "*.csv"))
	for _, step := range []struct {
		content string
		age     time.Duration
		want    string
	}{
		{"earlier\n", time.Hour, ""},
		{"one\ntw", -time.Hour, "a.csv one"},
		{"one\ntwo\nthree\n", -time.Hour, "a.csv two a.csv three"},
		{"one\ntwo\nthree\n", -time.Hour, ""},
		{"rolled\n", -time.Hour, "a.csv rolled"},
	} {
		require.NoError(t, os.WriteFile(path, []byte(step.content), 0o600))
		require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-step.age)))
		out.Reset()
		watcher.Show()
		assert.Equal(t, step.want, strings.Join(strings.Fields(out.String()), " "))
	}
}
