package fileroot

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"runnel/internal/disk"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// newRoots makes home the working folder. The root "first" does not exist yet.
func newRoots(t *testing.T) (r *Roots, home string) {
	home, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	t.Chdir(home)
	for _, dir := range []string{"second/own", "outside"} {
		require.NoError(t, os.MkdirAll(dir, 0o755))
	}
	for link, target := range map[string]string{"alias": "second", "second/out": "../outside", "second/in": "own", "second/dangling": "in/new", "second/loop": "loop"} {
		require.NoError(t, os.Symlink(target, link))
	}
	r, err = New(disk.OS{}, []string{"first", "alias"}, []string{"alias/own"})
	require.NoError(t, err)
	return r, home
}

func TestResolve(t *testing.T) {
	r, home := newRoots(t)
	for path, want := range map[string]string{
		"":                  "/first",
		"a//b/../c":         "/first/a/c",
		home + "/alias/a":   "/second/a",
		"../second/loop/a":  "/second/loop/a",
		"../second/owner/a": "/second/owner/a",
	} {
		got, err := r.Resolve(path)
		require.NoError(t, err, path)
		assert.Equal(t, home+want, got)
	}
	for path, want := range map[string]string{
		"../outside/a":        "outside the file roots",
		home + "/first2/a":    "outside the file roots",
		"../second/out/new/a": "outside the file roots",
		"../second/own":       "the daemon's own files",
		"../second/in/a":      "the daemon's own files",
		"../second/dangling":  "the daemon's own files",
	} {
		_, err := r.Resolve(path)
		assert.ErrorContains(t, err, want, path)
	}
}

func TestALifeOfAFile(t *testing.T) {
	r, home := newRoots(t)
	path, renamed := home+"/first/x/a", home+"/first/x/b"
	file, err := r.Create(path)
	require.NoError(t, err)
	require.NoError(t, file.Close())
	assert.Equal(t, []string{home + "/first/x", home + "/first", home}, r.Folders(path))
	_, err = r.Create(path)
	assert.ErrorIs(t, err, fs.ErrExist)
	require.NoError(t, r.Rename(path, renamed))
	_, err = r.Open(path)
	assert.ErrorIs(t, err, fs.ErrNotExist)
	assert.ErrorContains(t, err, path)
	require.NoError(t, r.Remove(renamed))
	assert.NoFileExists(t, renamed)
}

func TestALinkMadeLaterLeadsNowhere(t *testing.T) {
	r, home := newRoots(t)
	path, err := r.Resolve(home + "/second/later/a")
	require.NoError(t, err)
	require.NoError(t, os.Symlink("../outside", "second/later"))
	_, err = r.Create(path)
	assert.Error(t, err)
	assert.NoFileExists(t, "outside/a")
	require.NoError(t, os.WriteFile("outside/a", nil, 0o600))
	_, err = r.Open(path)
	assert.Error(t, err)
	assert.Error(t, r.Remove(path))
	assert.FileExists(t, "outside/a")
}
