package journal

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"runnel/internal/disk"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type fixture struct {
	*Journal
	t        *testing.T
	dir      string
	sequence atomic.Uint64
	reports  []error
}

func newFixture(t *testing.T, maxSize int64) *fixture {
	f := &fixture{t: t, dir: t.TempDir()}
	f.open(maxSize)
	return f
}

func (f *fixture) open(maxSize int64) {
	var err error
	f.Journal, err = Open(f.dir, Options{Files: disk.OS{}, Home: f.dir, MaxSize: maxSize, SegmentSize: maxSize / 8, Sequence: &f.sequence, Appended: func() {}, Report: func(err error) { f.reports = append(f.reports, err) }})
	require.NoError(f.t, err)
}

func describe(m *Message) string {
	return fmt.Sprint(string(m.Topic), " ", string(m.Payload), m.ID, m.Flags)
}

// add appends a batch, and returns its messages as read would.
func (f *fixture) add(messages ...Message) (described []string) {
	var batch Batch
	for _, m := range messages {
		batch.Add(&m)
		described = append(described, describe(&m))
	}
	require.NoError(f.t, f.Append(&batch))
	return described
}

func (f *fixture) read(r *Reader, batches int) (described []string) {
	for range batches {
		batch, err := r.Next()
		if require.NoError(f.t, err); batch == nil {
			break
		}
		for messages := batch.Messages(); messages.Next(); {
			described = append(described, describe(&messages.Message))
		}
	}
	return described
}

func (f *fixture) readAll() []string {
	r := f.NewReader(0)
	defer r.Close()
	return f.read(r, 1<<20)
}

func TestReadersAtAnyPaceGetEveryMessageInOrder(t *testing.T) {
	f, random := newFixture(t, 8<<20), rand.New(rand.NewPCG(1, 2))
	readers, got := []*Reader{f.NewReader(0), f.NewReader(0), f.NewReader(0)}, make([][]string, 3)
	var want []string
	for range 600 {
		messages := make([]Message, 1+random.IntN(5))
		for i := range messages {
			size := random.IntN(1 << random.IntN(15))
			messages[i] = Message{Topic: []byte(strings.Repeat("t", random.IntN(3))), Payload: fmt.Appendf(nil, "%0*d", size, len(want))}
			if random.IntN(2) == 0 {
				messages[i].ID, messages[i].Flags = uint16(random.Uint32()), WithQoS(1)|Retained
			}
		}
		want = append(want, f.add(messages...)...)
		for i, pace := range []int{1, random.IntN(3), random.IntN(2)} {
			got[i] = append(got[i], f.read(readers[i], pace)...)
		}
		require.NoError(t, f.Trim(min(readers[1].Position(), readers[2].Position())))
	}
	for i, r := range readers {
		assert.Equal(t, want, append(got[i], f.read(r, 600)...))
		r.Close()
	}
	require.NoError(t, f.Close(f.Last()))
	assert.Zero(t, f.Size())
	assert.Empty(t, f.reports)
}

func TestATornTailLosesOnlyItself(t *testing.T) {
	f := newFixture(t, 1<<20)
	first := f.add(Message{Topic: []byte("t"), Payload: []byte("first")})
	intact := f.Size()
	f.add(Message{Topic: []byte("t"), Payload: []byte("second")})
	require.NoError(t, f.Close(0))
	segments, _ := filepath.Glob(filepath.Join(f.dir, "*"))
	whole, err := os.ReadFile(segments[0])
	require.NoError(t, err)
	for length := int(intact) + 1; length < len(whole); length++ {
		f.dir, f.reports = t.TempDir(), nil
		require.NoError(t, os.WriteFile(filepath.Join(f.dir, filepath.Base(segments[0])), whole[:length], 0o600))
		f.open(1 << 20)
		later := f.add(Message{Topic: []byte("t"), Payload: []byte("later")})
		assert.Equal(t, append(first, later...), f.readAll())
		assert.Len(t, f.reports, 1)
		require.NoError(t, f.Close(f.Last()))
	}
}

func TestAFullJournalKeepsTheBatchUntilThereIsRoom(t *testing.T) {
	f, big := newFixture(t, 8<<10), Message{Payload: make([]byte, 1<<10)}
	for range 8 {
		f.add(big)
	}
	var batch Batch
	batch.Add(&Message{Payload: []byte("waits")})
	require.ErrorIs(t, f.Append(&batch), ErrFull)
	require.NoError(t, f.Trim(f.Last()))
	require.NoError(t, f.Append(&batch))
	assert.Equal(t, []string{describe(&Message{Payload: []byte("waits")})}, f.readAll())
}
