package logfile

import (
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const maxSize = 4000

func open(t *testing.T, dir string) io.WriteCloser {
	log, err := Open(dir, maxSize)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, log.Close()) })
	return log
}

func write(t *testing.T, log io.Writer, line string) {
	n, err := io.WriteString(log, line)
	require.NoError(t, err)
	require.Len(t, line, n)
}

// kept returns the whole log, from its oldest line.
func kept(t *testing.T, dir string) (all string) {
	for _, f := range newestFirst(dir) {
		content, err := os.ReadFile(f.path)
		require.NoError(t, err)
		all = string(content) + all
	}
	return all
}

func TestTheNewestLinesAreKeptWithinTheSizeAcrossRestarts(t *testing.T) {
	dir, random, written := filepath.Join(t.TempDir(), "100%d [a]"), rand.New(rand.NewPCG(1, 1)), ""
	for run, lines := range []int{150, 1, 0, 7, 2, 30, 1, 1, 9, 3, 120} {
		log := open(t, dir)
		for i := range lines {
			line := fmt.Sprintln(run, i, strings.Repeat("x", random.IntN(300)))
			write(t, log, line)
			written += line
			all := kept(t, dir)
			require.LessOrEqual(t, len(all), maxSize)
			require.GreaterOrEqual(t, len(all), min(len(written), maxSize/2))
			require.True(t, strings.HasSuffix(written, all))
		}
		require.NoError(t, log.Close())
	}
}

func TestALineLongerThanAFileIsCut(t *testing.T) {
	dir := t.TempDir()
	log := open(t, dir)
	write(t, log, "before\n")
	write(t, log, strings.Repeat("x", 2*maxSize)+"\n")
	write(t, log, "after\n")
	assert.Equal(t, "before\n"+strings.Repeat("x", 996)+"...\nafter\n", kept(t, dir))
}

func TestADeletedLogComesBackPrivate(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "log")
	log := open(t, dir)
	write(t, log, "before\n")
	require.NoError(t, os.RemoveAll(dir))
	write(t, log, "after\n")
	require.Equal(t, "after\n", kept(t, dir))
	for path, want := range map[string]os.FileMode{dir: 0o700, newestFirst(dir)[0].path: 0o600} {
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.Equal(t, want, info.Mode().Perm())
	}
}

func TestShortRunsAndCrashesLeaveFewFiles(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"notes.txt", "runnel-000001.log_lock"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	for range mostFiles + 5 {
		write(t, open(t, dir), "started\n")
		require.NoFileExists(t, filepath.Join(dir, "runnel-000001.log_lock"))
	}
	assert.Equal(t, strings.Repeat("started\n", mostFiles), kept(t, dir))
	assert.FileExists(t, filepath.Join(dir, "notes.txt"))
}

func TestABadFolderShowsAtOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	_, err := Open(path, maxSize)
	assert.ErrorContains(t, err, path)
}

func TestGatheredLinesWaitForTheFlushAndAreNotCut(t *testing.T) {
	dir := t.TempDir()
	var console strings.Builder
	handler := NewHandler(slog.LevelInfo, open(t, dir), &console)
	handler.Gather()
	for i := range 30 {
		slog.New(handler).Info("line", "number", i)
	}
	assert.Empty(t, console.String())
	handler.Flush()
	slog.New(handler).Info("last")
	assert.Equal(t, 31, strings.Count(console.String(), "\n"))
	assert.Equal(t, console.String(), kept(t, dir))
}
