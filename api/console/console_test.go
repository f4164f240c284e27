package console

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func fetch(t *testing.T, name string) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	Serve(reply, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil), name)
	return reply
}

func TestEachPageHasANonceOfItsOwnAndAllowsNothingElseInline(t *testing.T) {
	page := fetch(t, "")
	nonce := regexp.MustCompile(`nonce="(\w{20,})"`).FindStringSubmatch(page.Body.String())[1]
	policy := page.Header().Get("Content-Security-Policy")
	assert.Contains(t, policy, "script-src 'self'; style-src 'self' 'nonce-"+nonce+"';")
	assert.NotContains(t, policy, "unsafe")
	assert.NotContains(t, fetch(t, "").Body.String(), nonce)
}

func TestTheFirstLoadIsUnder400KB(t *testing.T) {
	page := fetch(t, "").Body.String()
	size, types := len(page), map[string]bool{}
	for _, link := range regexp.MustCompile(`"\./(assets/[^"]+)"`).FindAllStringSubmatch(page, -1) {
		asset := fetch(t, link[1])
		size, types[asset.Header().Get("Content-Type")] = size+asset.Body.Len(), true
		content, err := gzip.NewReader(asset.Body)
		require.NoError(t, err, link[1])
		_, err = io.Copy(io.Discard, content)
		require.NoError(t, err, link[1])
	}
	assert.Equal(t, map[string]bool{"image/svg+xml": true, "text/css; charset=utf-8": true, "text/javascript; charset=utf-8": true}, types)
	assert.Less(t, size, 400_000)
}

func TestOnlyAssetsAreServed(t *testing.T) {
	for _, name := range []string{"assets", "assets/", "assets/none.js", "../console.go", "index.html"} {
		assert.Equal(t, http.StatusNotFound, fetch(t, name).Code, name)
	}
}
