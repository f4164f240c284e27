//go:build !race

package compress

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// The race detector makes a sync.Pool drop what it is given.
func TestAMessageAllocatesNothing(t *testing.T) {
	message, packed := []byte(`{"device":"kiln","temperature":61.5}`), []byte(nil)
	for _, method := range Methods {
		assert.Zero(t, testing.AllocsPerRun(100, func() { packed = Append(method, packed[:0], message) }), method)
	}
}
