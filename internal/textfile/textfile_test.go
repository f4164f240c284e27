package textfile

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDecode(t *testing.T) {
	for saved, want := range map[string]string{
		"": "", "a": "a", "aé": "aé", "\xef\xbb\xbfaé": "aé", "\xff\xfea\x00\xe9\x00": "aé", "\xfe\xff\x00a\x00\xe9": "aé", "\xef\xbb\xbf": "",
	} {
		assert.Equal(t, want, string(Decode([]byte(saved))), "%q", saved)
	}
}
