package rest

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"runnel/internal/httpconn"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestADeadLetterHasNoSecrets(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		cookie, _ := r.Cookie("id")
		w.WriteHeader(http.StatusBadRequest)
		_ = json.NewEncoder(w).Encode([]string{r.RequestURI, r.Header.Get("X-Api-Key"), r.FormValue("secret"), cookie.Value})
	})
	home := t.TempDir()
	sink := queue(t, home, parse(t, `"url":"ORIGIN/{{.i}}?token=SEKRET1{{.i}}&d={{.i}}{{if .i}}&key=SEKRET2{{end}}","method":"post",
		"headers":{"X-Api-Key":"SEKRET3<{{.i}}","Cookie":"a=b; id=SEKRET4"},
		"bodyType":"formdata","fileFieldName":"f","formData":{"secret":"SEKRET5{{.i}}"}`, server.URL), `[{"i":7}]`)
	drain(t, sink)
	letter, err := os.ReadFile(home + "/dead-letters.jsonl")
	require.NoError(t, err)
	assert.Contains(t, string(letter), `\"/\":\"/7\"`)
	assert.NotContains(t, string(letter)+sink.Status().Refused.Example, "SEKRET")
}

func TestASecretIsFoundHoweverItIsEscaped(t *testing.T) {
	const secret = `SEKRET+x/y "é&~😀`
	hidden := httpconn.SecretsOf(anyOrigin+"?api_key="+url.QueryEscape(secret), nil, nil)
	inJSON, _ := json.Marshal(secret)
	for _, echo := range []string{
		secret, url.PathEscape(secret), url.QueryEscape(url.QueryEscape(secret)), strings.ReplaceAll(url.QueryEscape(secret), "%2F", "%2f"),
		html.EscapeString(secret), strings.ReplaceAll(strings.Trim(string(inJSON), `"`), "/", `\/`),
	} {
		assert.Equal(t, "<******>", hidden.Hide("<"+echo+">"), echo)
	}
}

func TestARedirectShowsNoSecret(t *testing.T) {
	for _, location := range []string{"/login?next=%s", "http://[%s"} {
		server := serve(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", fmt.Sprintf(location, url.QueryEscape(r.RequestURI)))
			w.WriteHeader(http.StatusFound)
		})
		to, _ := open(t, nil, `"url":"ORIGIN/p?api_key=SEKRET%2Bx/y"`, server.URL)
		require.ErrorContains(t, send(t, to), "api_key%3D******")
		assert.NotContains(t, to.Status().Problem, "SEKRET")
	}
}
