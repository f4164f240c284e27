package operators

import (
	"hash/maphash"
	"iter"

	"runnel/sql/funcs"
	"runnel/sql/value"
)

// keyedStates has a State for each of some keys, which stay for good. Unlike a map of pointers
// it is a few large objects, and it is the collector's work on a million small ones that would take most of the time.
type keyedStates struct {
	// slots is a hash table. Each has a key's hash in its upper half, and its number from 1 in the lower.
	slots  []uint64
	chunks [][]keyedState
	count  int
	// room is what is left of the buffer that keys and short values are cut from.
	room []byte
}

type keyedState struct {
	key string
	funcs.State
}

const chunkLength = 1024

// The seed keeps a payload from choosing keys that collide. No result depends on it.
var keySeed = maphash.MakeSeed()

func hashOf(key []byte) uint64 { return maphash.Bytes(keySeed, key) >> 32 }

// find returns nil for a new key. The State is valid until the next is added.
func (k *keyedStates) find(key []byte) *funcs.State {
	hash, mask := hashOf(key), uint64(len(k.slots)-1)
	for i := hash; k.count > 0 && k.slots[i&mask] != 0; i++ {
		if slot := k.slots[i&mask]; slot>>32 == hash {
			n := uint32(slot) - 1
			if found := &k.chunks[n/chunkLength][n%chunkLength]; found.key == string(key) {
				return &found.State
			}
		}
	}
	return nil
}

func (k *keyedStates) add(key []byte) *funcs.State {
	const shortValue, largestBuffer = 20, 32 << 10
	if k.count++; k.count > len(k.slots)*3/4 {
		old := k.slots
		k.slots = make([]uint64, max(8, 2*len(old)))
		for _, slot := range old {
			if slot != 0 {
				k.place(slot)
			}
		}
	}
	k.place(hashOf(key)<<32 | uint64(k.count))
	if size := len(key) + shortValue; len(k.room) < size {
		k.room = make([]byte, max(size, min(size*k.count, largestBuffer)))
	}
	copy(k.room, key)
	added := keyedState{key: value.BorrowText(cut(&k.room, len(key))).Text()}
	added.Kept = cut(&k.room, shortValue)[:0]
	if k.count%chunkLength == 1 {
		k.chunks = append(k.chunks, make([]keyedState, 0, min(k.count, chunkLength)))
	}
	chunk := &k.chunks[len(k.chunks)-1]
	*chunk = append(*chunk, added)
	return &(*chunk)[len(*chunk)-1].State
}

// cut takes the first bytes off a buffer. Appending to them never reaches the rest.
func cut(buffer *[]byte, size int) (first []byte) {
	first, *buffer = (*buffer)[:size:size], (*buffer)[size:]
	return first
}

func (k *keyedStates) place(slot uint64) {
	i, mask := slot>>32, uint64(len(k.slots)-1)
	for k.slots[i&mask] != 0 {
		i++
	}
	k.slots[i&mask] = slot
}

func (k *keyedStates) all() iter.Seq[*keyedState] {
	return func(yield func(*keyedState) bool) {
		for n := 0; n < k.count && yield(&k.chunks[n/chunkLength][n%chunkLength]); n++ {
		}
	}
}
