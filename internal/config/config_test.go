package config

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"runnel/internal/props"
)

type (
	env   = map[string]string
	flags = map[string][]string
)

func save(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "runnel.yaml")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func load(t *testing.T, content string, variables env, given flags) (*Config, error) {
	c, err := Load(save(t, content), func(name string) string { return variables[name] }, given)
	if err == nil {
		c.File = ""
	}
	return c, err
}

func mustLoad(t *testing.T, content string, variables env, given flags) *Config {
	t.Helper()
	c, err := load(t, content, variables, given)
	require.NoError(t, err, content)
	return c
}

func TestFlagsOverrideVariablesWhichOverrideTheFile(t *testing.T) {
	const file = "data: file\nfileRoots: [f1, f2]\nmqtt: {server: file}\nlog: {level: warn}"
	variables := env{"RUNNEL_DATA": "env", "RUNNEL_FILE_ROOTS": "e1:e2", "RUNNEL_MQTT": "env", "RUNNEL_LOG_LEVEL": ""}
	given := flags{"data": {"earlier", "flag"}, "file-root": {"a:b", "c"}, "mqtt": {""}}
	for want, c := range map[string]*Config{
		"file f1 f2 file warn": mustLoad(t, file, nil, nil),
		"env e1 e2 env warn":   mustLoad(t, file, variables, nil),
		"flag a:b c  warn":     mustLoad(t, file, variables, given),
	} {
		assert.Equal(t, want, c.Data+" "+strings.Join(c.FileRoots, " ")+" "+c.MQTTServer+" "+c.LogLevel)
	}
}

func TestTheFileIsNamedByFlagOrVariable(t *testing.T) {
	variables := env{"RUNNEL_CONFIG": save(t, "data: env")}
	getenv := func(name string) string { return variables[name] }
	for file, want := range map[string]string{"": "env", save(t, "data: flag"): "flag"} {
		c, err := Load(file, getenv, nil)
		require.NoError(t, err)
		assert.Equal(t, want, c.Data)
	}
	_, err := Load(filepath.Join(t.TempDir(), "absent.yaml"), getenv, nil)
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func TestEachSettingHasAFieldOfItsOwn(t *testing.T) {
	for i := range Default().Settings() {
		settings, defaults := new(Config).Settings(), Default().Settings()
		given := defaults[i].Value.String()
		if given == "" {
			given = "text"
		}
		require.NoError(t, settings[i].Value.Set(given))
		for j, unset := range new(Config).Settings() {
			assert.Equal(t, i != j, unset.Value.String() == settings[j].Value.String(), "%s and %s", settings[i].Key, unset.Key)
		}
	}
}

func TestYAMLAsPeopleSaveIt(t *testing.T) {
	const file = "# Süd\ndata: /srv/süd\nfileRoots:\n  - a\n  - b\nmqtt:\n  # digits\n  password: 007\n\nlog:\n  console: false\n  maxSize: 1MiB\ncheckpoint:\n  interval: 1m\n"
	want := Default()
	want.Data, want.FileRoots, want.MQTTPassword = "/srv/süd", []string{"a", "b"}, "007"
	want.LogConsole, want.LogSize, want.CheckpointInterval = false, 1<<20, props.Duration(time.Minute)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file)
	require.NoError(t, err)
	for _, saved := range []string{file, utf16, "\uFEFF" + file, "---\n" + file + "...\n", "%YAML 1.2\n---\n" + file, strings.TrimSpace(file), file + "Limits:\n"} {
		assert.Equal(t, want, mustLoad(t, saved, nil, nil), saved)
	}
	for _, change := range [][2]string{
		{"\n", "\r\n"}, {"\n", "\r"}, {"\n", "  \n"}, {"\n", "\t\n"}, {"\n", " # note\n"}, {"\n", "\n\n"}, {"  ", "    "}, {": ", ":\t"}, {"  - ", "- "},
		{"false", "No"}, {"false", "OFF"}, {"1MiB", "1 mib"}, {"1MiB", "1048576"}, {"maxSize", "maxsize"}, {"data", `"data"`},
		{"007", "'007'"}, {"007", "|\n    007"}, {"007", "!!str 007"}, {"checkpoint:\n  ", "checkpoint."},
	} {
		assert.Equal(t, want, mustLoad(t, strings.ReplaceAll(file, change[0], change[1]), nil, nil), "%q", change)
	}
	for _, empty := range []string{"", "\n", "# nothing", "---\n", "{}", "log:\ndata:\n"} {
		assert.Equal(t, Default(), mustLoad(t, empty, nil, nil), empty)
	}
}

func TestSecretsStayAsTyped(t *testing.T) {
	for _, secret := range []string{"007", "0x1F", "1e3", "1.50", "1_000", "True", "+1", ".inf", ".NaN", "a#b", "12:30", "2026-03-04", "99999999999999999999"} {
		assert.Equal(t, secret, mustLoad(t, "token: "+secret, nil, nil).Token)
	}
	assert.Equal(t, "abc", mustLoad(t, "", env{"RUNNEL_TOKEN": "abc\r\n"}, nil).Token)
}

func TestFaultsInTheFileNameTheirLine(t *testing.T) {
	for content, want := range map[string]string{
		"lisen: x":                          `:3: unknown setting "lisen"; did you mean "listen"?`,
		"log:\n  levl: warn":                `:4: unknown setting "log.levl"; did you mean "log.level"?`,
		"jornal:\n  sync: always":           `:4: unknown setting "jornal.sync"; did you mean "journal.sync"?`,
		"fileRoot:\n\n  - a":                `:3: unknown setting "fileRoot"; did you mean "fileRoots"?`,
		"log: warn":                         ":3: log: expected settings",
		"log.level: loud":                   `:3: log.level: expected one of debug, info, warn, error, not "loud"`,
		`log.level: ""`:                     ":3: log.level: expected one of",
		"log.console: maybe":                ":3: log.console: expected true or false",
		"log.maxSize: 8":                    ":3: log.maxSize: expected a size from 64 KiB",
		"log.maxSize: 1,5MB":                ":3: log.maxSize: expected bytes or a size",
		"limits.jsonDepth: 0":               ":3: limits.jsonDepth: expected a whole number from 1 to 10000",
		"checkpoint.interval: 10":           ":3: checkpoint.interval: expected a time above zero with its unit",
		"checkpoint.interval: 0s":           ":3: checkpoint.interval: expected a time above zero",
		"data: [a, b]":                      ":3: data: expected one value, not 2",
		`fileRoots: [a, ""]`:                ":3: fileRoots: a folder's name is empty",
		"data: a\ndata: b":                  ":4: ",
		"log:\n\tlevel: warn":               ":4: ",
		"token: *hunter2":                   ":3: token: expected a plain value",
		"token: !hunter2":                   ":3: token: expected a plain value",
		"token: \"hunter2":                  ":3: ",
		"mqtt:\n  password:hunter2":         ":4: mqtt: expected settings",
		"token: hunter2\n  data: misplaced": ":3: ",
	} {
		for _, lineEnd := range []string{"\n", "\r\n"} {
			_, err := load(t, strings.ReplaceAll("# one\n# two\n"+content+"\n", "\n", lineEnd), nil, nil)
			if assert.ErrorContains(t, err, "runnel.yaml"+want, "%q with %q", content, lineEnd) {
				assert.NotContains(t, err.Error(), "hunter2")
			}
		}
	}
}

func TestFaultsNameTheirVariableOrFlag(t *testing.T) {
	_, err := load(t, "", env{"RUNNEL_LIMITS_JSON_DEPTH": "deep"}, nil)
	assert.ErrorContains(t, err, "RUNNEL_LIMITS_JSON_DEPTH: expected a whole number")
	_, err = load(t, "", env{"RUNNEL_FILE_ROOTS": "/srv:"}, nil)
	assert.ErrorContains(t, err, "RUNNEL_FILE_ROOTS: a folder's name is empty")
	_, err = load(t, "", nil, flags{"file-root": {""}})
	assert.ErrorContains(t, err, "--file-root: a folder's name is empty")
}

func TestBeyondLoopbackNeedsASecret(t *testing.T) {
	for address, exposed := range map[string]bool{
		"127.0.0.1:1": false, "127.8.0.1:1": false, "[::1]:1": false, "localhost:1": false,
		":1": true, "0.0.0.0:1": true, "[::]:1": true, "192.0.2.1:1": true, "localhost.example:1": true, "127.0.0.1.example:1": true,
	} {
		for flag, secrets := range map[string][2]string{"listen": {"RUNNEL_TOKEN", "RUNNEL_BROKER_PASSWORD"}, "broker": {"RUNNEL_BROKER_PASSWORD", "RUNNEL_TOKEN"}} {
			mustLoad(t, "", env{secrets[0]: "s"}, flags{flag: {address}})
			if _, err := load(t, "", env{secrets[1]: "s"}, flags{flag: {address}}); exposed {
				assert.ErrorContains(t, err, secrets[0], address)
			} else {
				assert.NoError(t, err, address)
			}
		}
	}
}

func TestSettingsThatDoNotGoTogether(t *testing.T) {
	for content, want := range map[string]string{
		`data: ""`:                 "data: give a folder",
		"listen: 9081":             "listen: expected host:port",
		"tls.cert: a.pem":          "give both tls.cert and tls.key",
		"listen: ':1'\ntoken: ' '": "set token",
		"listen: ':1'\nbroker.listen: localhost:1":   "set token",
		"mqtt.server: a\nbroker.listen: localhost:1": "not both",
	} {
		_, err := load(t, content, nil, nil)
		assert.ErrorContains(t, err, want, content)
	}
}

func read(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func TestTheSampleShowsEveryDefault(t *testing.T) {
	sample := read(t, "../../etc/runnel.yaml")
	assert.Equal(t, Default(), mustLoad(t, sample, nil, nil))

	uncommented := regexp.MustCompile(`(?m)^#(\w|  )`).ReplaceAllString(sample, "$1")
	assert.Equal(t, Default(), mustLoad(t, uncommented, nil, nil))
	for _, s := range Default().Settings() {
		assert.Regexp(t, `(?m)^`+strings.ReplaceAll(s.Key, ".", `:\n(  .*\n)*  `)+`: \S`, uncommented)
	}
}

func TestTheManualHasEverySetting(t *testing.T) {
	page := read(t, "../../docs/configuration.md")
	for _, s := range Default().Settings() {
		row := regexp.MustCompile("(?m)^\\| `" + s.Key + "` \\| (.*?) \\| `?(.*?)`? ?\\|(.*)").FindStringSubmatch(page)
		require.NotNil(t, row, s.Key)
		assert.Equal(t, "`"+strings.Join(s.Variables(), "`, `")+"`", row[1])
		if s.Flag != "" {
			assert.Contains(t, row[3], "`--"+s.Flag+"`")
		}
		want := s.Value.String()
		require.NoError(t, s.Value.Set(row[2]), s.Key)
		assert.Equal(t, want, s.Value.String(), s.Key)
	}
	for _, example := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(page, -1) {
		mustLoad(t, example[1], nil, nil)
	}
}
