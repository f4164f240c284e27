package engine

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBacklogsAndSecretsStayWithTheirServer(t *testing.T) {
	define := func(token func(int) string, urls string) *definition {
		var actions []string
		for i, url := range strings.Fields(urls) {
			actions = append(actions, fmt.Sprintf(`{"rest": {"url": "http://%s", "token": %q}}`, url, token(i)))
		}
		def, err := parseDefinition([]byte(`{"sql": "x", "actions": [` + strings.Join(actions, ",") + `]}`))
		require.NoError(t, err)
		return def
	}
	for _, c := range []struct{ before, after, want string }{
		{"a/1 b/1", "b/2", "1"},
		{"a/1 b/1", "b/2 a/2", "1 0"},
		{"a/1 a/2", "a/2", "1"},
		{"a/1 a/2", "a/3 a/1", "1 0"},
		{"a:80/1 a:81/1", "u@A:81?x=1", "1"},
		{"a/1 b/1", "a/1 c/1", "0 1"},
		{"a/1", "c/1 a/2", "token is masked"},
		{"a/1 b/1", "c/1", "one at a time"},
		{"a/1", "b/1 c/1", "one at a time"},
	} {
		old := define(func(i int) string { return fmt.Sprint(i) }, c.before)
		def := define(func(int) string { return "******" }, c.after)
		keys, err := def.succeed(old.actions(), []string{"0", "1"})
		if len(c.want) > 3 {
			assert.ErrorContains(t, err, c.want, c)
			continue
		}
		require.NoError(t, err, c)
		assert.Equal(t, strings.Fields(c.want), keys, c)
		for i, a := range def.actions() {
			assert.Equal(t, keys[i], a.props.Text("token"), c)
		}
	}
}
