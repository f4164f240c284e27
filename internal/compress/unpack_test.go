package compress

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnUnpackerServesAgainAfterBadOrCutInput(t *testing.T) {
	text := strings.Repeat("some text ", 100)
	for _, method := range Methods {
		packed := Append(method, nil, []byte(text))
		for range 2 {
			for _, bad := range [][]byte{[]byte("\xffnot packed"), packed[:len(packed)/2]} {
				_, err := AppendUnpacked(method, nil, bad, 1<<20)
				require.Error(t, err, method)
			}
			for _, most := range []int{7, len(text)} {
				got, err := AppendUnpacked(method, []byte(">"), packed, int64(most))
				require.NoError(t, err, method)
				require.Equal(t, ">"+text[:most], string(got), method)
			}
		}
	}
}
