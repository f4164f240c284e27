package value

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFloatsAreWrittenAsStrconvDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		f := float64(random.Int64N(1<<(1+random.IntN(52)))+1) / math.Pow10(random.IntN(9))
		for _, f := range []float64{f, -f, math.Nextafter(f, 0)} {
			if want, got := strconv.FormatFloat(f, 'f', -1, 64), string(NewFloat(f).AppendText(nil)); got != want {
				require.Equal(t, want, got)
			}
		}
	}
}
