package store

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func open(t *testing.T, dir string) *Store {
	s, err := Open(dir, func(err error) { t.Error(err) })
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
		_, err := Open(dir, func(err error) { t.Error(err) })
		assert.ErrorContains(t, err, "in use by another Runnel")
	})
}

func TestALaterFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	require.NoError(t, s.Commit([]Write{{meta, "version", []byte("99")}}))
	require.NoError(t, s.Close())
	_, err := Open(dir, func(err error) { t.Error(err) })
	assert.ErrorContains(t, err, `its format, "99"`)
}

func TestAMissingStoreComesBackFromItsCopy(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	require.NoError(t, s.Commit([]Write{{Rules, "hot", []byte("rule")}}))
	require.NoError(t, s.Close())
	require.NoError(t, os.Remove(filepath.Join(dir, fileName)))

	again := open(t, dir)
	rule, err := again.Get(Rules, "hot")
	require.NoError(t, err)
	assert.Equal(t, "rule", string(rule))
	assert.Equal(t, s.Installation, again.Installation)
	assert.Contains(t, again.Damage, "was missing")
}

// Each page in turn is zeroed, filled with noise or cut off, and a value is changed in place.
func TestADamagedStoreKeepsItsDefinitions(t *testing.T) {
	dir, random := t.TempDir(), rand.NewChaCha8([32]byte{})
	s, rules := open(t, dir), map[string][]byte{}
	var writes []Write
	for i := range 60 {
		rules[fmt.Sprint("rule", i)] = fmt.Appendf(nil, "temperature>50 %0200d", i)
		writes = append(writes, Write{Rules, fmt.Sprint("rule", i), rules[fmt.Sprint("rule", i)]})
	}
	require.NoError(t, s.Commit(append(writes, Write{Checkpoints, "rule0", []byte("state")})))
	require.NoError(t, s.Commit([]Write{{Floors, "demo", []byte("7")}})) // bbolt falls back on the commit before the last
	require.NoError(t, s.Close())
	whole, err := os.ReadFile(filepath.Join(dir, fileName))
	require.NoError(t, err)
	definitions, err := os.ReadFile(filepath.Join(dir, copyName))
	require.NoError(t, err)

	page := os.Getpagesize()
	variants := [][]byte{bytes.ReplaceAll(whole, []byte(">50"), []byte("<50")), make([]byte, len(whole)), []byte("text")}
	for at := 0; at < len(whole); at += page {
		zeroed, noisy := slices.Clone(whole), slices.Clone(whole)
		clear(zeroed[at : at+page])
		_, _ = random.Read(noisy[at : at+page])
		variants = append(variants, zeroed, noisy, whole[:at])
	}
	reported := 0
	for i, damaged := range variants {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, fileName), damaged, 0o600))
		require.NoError(t, os.WriteFile(filepath.Join(dir, copyName), definitions, 0o600))
		mended := open(t, dir)
		got, err := mended.All(Rules)
		require.NoError(t, err)
		require.Equal(t, rules, got, "variant %d: %s", i, mended.Damage)
		require.Equal(t, s.Installation, mended.Installation)
		require.Greater(t, mended.Epoch, s.Epoch)
		require.NoError(t, mended.Commit(writes))
		if aside, _ := filepath.Glob(filepath.Join(dir, "*.damaged-*")); mended.Damage != "" {
			require.Contains(t, mended.Damage, aside[0])
			reported++
		}
		if state, _ := mended.Get(Checkpoints, "rule0"); i == 0 {
			assert.Equal(t, "state", string(state))
		}
	}
	assert.Greater(t, reported, 20)
}
