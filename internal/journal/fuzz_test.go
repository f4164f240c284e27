package journal

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzDamage overwrites part of a segment and may cut it short. What is read must be
// what was written, in order, and must include every batch that the damage did not touch.
func FuzzDamage(f *testing.F) {
	f.Add(uint16(0), []byte("XXXXXXXXXXXX"), uint16(0), true)
	f.Add(uint16(12), []byte{0xff, 0xff, 0xff, 0x7f}, uint16(0), false)
	f.Add(uint16(60), make([]byte, 100), uint16(0), true)
	f.Add(uint16(90), []byte{1}, uint16(7), false)
	f.Fuzz(func(t *testing.T, offset uint16, noise []byte, cut uint16, isLast bool) {
		j := newFixture(t, 1<<20)
		var written []string
		ends := []int{len(segmentMagic)}
		for i := range 8 {
			written = append(written, j.add(Message{Topic: []byte("t"), Payload: []byte(strings.Repeat("ab", i))})...)
			ends = append(ends, int(j.Size()))
		}
		path := j.segments[0].path
		if require.NoError(t, j.Close(0)); !isLast {
			written = append(written, j.add(Message{Payload: []byte("in the next segment")})...)
			require.NoError(t, j.Close(0))
		}
		whole, err := os.ReadFile(path)
		require.NoError(t, err)
		damaged := slices.Clone(whole)
		copy(damaged[int(offset)%len(whole):], noise)
		if damaged = damaged[:len(whole)-int(cut)%len(whole)]; isLaterFormat(string(damaged[:min(8, len(damaged))])) {
			return
		}
		require.NoError(t, os.WriteFile(filepath.Clean(path), damaged, 0o600))

		var want []string
		for i, message := range written {
			if i == 8 || ends[i+1] <= len(damaged) && slices.Equal(whole[ends[i]:ends[i+1]], damaged[ends[i]:ends[i+1]]) {
				want = append(want, message)
			}
		}
		j.open(1 << 20)
		require.Equal(t, want, j.readAll())
		require.NoError(t, j.Close(0))
	})
}
