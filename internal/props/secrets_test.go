package props

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPasswordInAURLIsMaskedAndRestored(t *testing.T) {
	for _, start := range []string{"tcp://me:", "me:", "ssl://:", "tcp://me@example.com:", "tcp://hub/device:", " tcp://me:"} {
		for _, password := range []string{"pw", "p@w", "p:w", "/pw", "p://w", "$1", "p\nw"} {
			old := Set{"server": JSON(start + password + "@host:1883")}
			masked := old.Masked()
			assert.Equal(t, start+Mask+"@host:1883", masked.Text("server"))
			require.NoError(t, masked.Unmask(old))
			assert.Equal(t, old, masked)
		}
	}
	for _, url := range []string{"", "host:1883", "tcp://host:1883", "tcp://me@host:1883", "tcp://me:@host", "tcp://[::1]:1883"} {
		assert.Equal(t, url, MaskURL(url))
	}
}

func TestSecretsAreMaskedUnlessEmpty(t *testing.T) {
	for given, want := range map[string]string{`"pw"`: `"******"`, `"0s"`: `"******"`, `0`: `"******"`, `" "`: `"******"`, `""`: `""`, `null`: `null`} {
		for _, name := range []string{"password", "Token", "privateKeyRaw"} {
			set := parse(t, `{"username":"me","`+name+`":`+given+`}`)
			assert.JSONEq(t, `{"username":"me","`+name+`":`+want+`}`, string(JSON(set.Masked())))
			assert.Equal(t, given, string(set[name]))
		}
	}
}

func TestUnmask(t *testing.T) {
	old := parse(t, `{"Password":"old","token":"old","SERVER":"tcp://me:old@host"}`)
	set := parse(t, `{"password":"******","token":"new","server":"tcp://me:******@host:1884","topic":"******"}`)
	require.NoError(t, set.Unmask(old))
	assert.Equal(t, parse(t, `{"password":"old","token":"new","server":"tcp://me:old@host:1884","topic":"******"}`), set)

	for _, given := range []string{`{"password":"******"}`, `{"server":"tcp://me:******@host"}`} {
		assert.ErrorContains(t, parse(t, given).Unmask(parse(t, `{"server":"tcp://host"}`)), "no earlier value")
	}
}

func TestSecretsOfHTTPAreMaskedAndRestored(t *testing.T) {
	for _, text := range []string{
		`{"url":"https://me:SECRET@host:8/a@b?api_key=SECRET&n=1&p=SECRET&key={{.k}}"}`,
		`{"url":"https://SECRET@host"}`,
		`{"url":"https://me:SECRET/SECRET@host"}`,
		`{"url":"http://host:8080/users/a@b"}`,
		`{"headers":{"Accept":"a","Cookie":"SECRET","X-API-Key":"SECRET","authorization":"SECRET"},"formData":{"a":"b","token":"SECRET"}}`,
		`{"oAuth":{"access":{"body":"SECRET","expire":"9","url":"http://a:SECRET@b"},"refresh":{"body":"SECRET","headers":{"RefreshToken":"SECRET"}}}}`,
	} {
		old := parse(t, text)
		masked := old.Masked()
		assert.JSONEq(t, strings.NewReplacer("SECRET/SECRET", Mask, "SECRET", Mask).Replace(text), string(JSON(masked)))
		if strings.Contains(text, "SECRET") {
			assert.ErrorContains(t, old.Masked().Unmask(nil), "no earlier value", text)
		}
		require.NoError(t, masked.Unmask(old))
		assert.JSONEq(t, text, string(JSON(masked)))
	}
}

func TestSecretsOfDatabasesAndKafkaAreMasked(t *testing.T) {
	masked := Set{"dburl": JSON("mysql://ann:p@ss/w@tcp(db:3306)/plant"), "saslPassword": JSON("sesame")}.Masked()
	assert.Equal(t, Set{"dburl": JSON("mysql://ann:******@tcp(db:3306)/plant"), "saslPassword": JSON(Mask)}, masked)
}
