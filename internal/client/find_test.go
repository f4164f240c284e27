package client

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFindingTheDaemon(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "runnel.yaml"), []byte("listen: :9090"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "runnel.env"), []byte("#RUNNEL_TOKEN=\r\nRUNNEL_TOKEN=\"own\"\r\n"), 0o600))
	for _, c := range []struct {
		flag       string
		variables  map[string]string
		url, token string
	}{
		{"", nil, "http://127.0.0.1:9090", "own"},
		{"", map[string]string{"RUNNEL_TOKEN": "given", "RUNNEL_LISTEN": "[::1]:1"}, "http://[::1]:1", "given"},
		{"", map[string]string{"RUNNEL_URL": "elsewhere"}, "http://elsewhere:9081", ""},
		{"https://proxy/runnel/", map[string]string{"RUNNEL_URL": "elsewhere"}, "https://proxy/runnel", ""},
	} {
		found, err := (&Target{URL: c.flag, ServiceDir: dir, Getenv: func(name string) string { return c.variables[name] }}).Client()
		require.NoError(t, err)
		assert.Equal(t, []string{c.url, c.token}, []string{found.URL, found.token})
	}
}
