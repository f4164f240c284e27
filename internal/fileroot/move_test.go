package fileroot

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/disk"
)

func TestMoveToAnotherRoot(t *testing.T) {
	first, second := followLinks(t.TempDir()), followLinks(t.TempDir())
	roots, err := New(disk.OS{}, []string{first, second}, nil)
	require.NoError(t, err)
	path, to := filepath.Join(first, "a"), filepath.Join(second, "done", "a")
	require.NoError(t, os.WriteFile(path, []byte("earlier"), 0o644))
	require.NoError(t, roots.Move(path, to))
	assert.NoFileExists(t, path)

	require.NoError(t, os.WriteFile(path, []byte("later"), 0o644))
	require.ErrorIs(t, roots.Move(path, to), os.ErrExist)
	assert.FileExists(t, path)
	content, err := os.ReadFile(to)
	require.NoError(t, err)
	assert.Equal(t, "earlier", string(content))
}
