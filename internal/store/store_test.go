package store

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func open(t *testing.T, dir string) *Store {
	s, err := Open(dir)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return s
}

func TestValuesAndIdentityOutlastARestart(t *testing.T) {
	dir := t.TempDir()
	first := open(t, dir)
	require.NoError(t, first.Commit([]Write{{Rules, "a", []byte("1")}, {Rules, "b", []byte("2")}, {Rules, "a", nil}}))
	require.Error(t, first.Commit([]Write{{Rules, "c", []byte("3")}, {Rules, "", []byte("no key")}}))
	require.NoError(t, first.Close())

	second := open(t, dir)
	rules, err := second.All(Rules)
	require.NoError(t, err)
	assert.Equal(t, map[string][]byte{"b": []byte("2")}, rules)
	assert.Equal(t, first.Installation, second.Installation)
	assert.NotEqual(t, first.Installation, open(t, t.TempDir()).Installation)
	assert.Equal(t, first.Epoch+1, second.Epoch)
	info, err := os.Stat(filepath.Join(dir, fileName))
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, info.Mode().Perm())
}

func TestASecondDaemonIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		open(t, dir)
		_, err := Open(dir)
		assert.ErrorContains(t, err, "in use by another Runnel")
	})
}

func TestALaterFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	require.NoError(t, s.Commit([]Write{{meta, "version", []byte("99")}}))
	require.NoError(t, s.Close())
	_, err := Open(dir)
	assert.ErrorContains(t, err, `its format, "99"`)
}

func TestADamagedValueIsNotTakenForData(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	require.NoError(t, s.Commit([]Write{{Rules, "a", []byte("temperature>50")}}))
	require.NoError(t, s.Close())
	content, err := os.ReadFile(filepath.Join(dir, fileName))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, fileName), bytes.ReplaceAll(content, []byte(">50"), []byte("<50")), 0o600))
	_, err = open(t, dir).Get(Rules, "a")
	assert.ErrorContains(t, err, "rules/a is damaged")
}
