package ruleset

import (
	"maps"
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheManualsFilesLoad(t *testing.T) {
	page, err := os.ReadFile("../../docs/rule-files.md")
	require.NoError(t, err)
	all := Set{}
	for _, block := range regexp.MustCompile("(?s)```\\w+\n((?:--|#) (\\w+\\.\\w+).*?)```").FindAllSubmatch(page, -1) {
		file, err := ParseFile(string(block[2]), block[1], func(name string) (string, bool) { return `"` + name, true })
		require.NoError(t, err)
		maps.Copy(all, file.Set)
	}
	assert.Equal(t, Set{
		{Stream, "boilers"}: `CREATE STREAM boilers () WITH (DATASOURCE="plant/+/boiler", CONF_KEY="plant")`,
		{Rule, "overheat"}: `{"actions":[{"rest":{"headers":{"Authorization":"Bearer \"ALARM_TOKEN"},"url":"https://alarms.example.com/in"}}],` +
			`"sql":"SELECT boiler, temp FROM boilers WHERE temp > 90"}`,
		{ConfKey, "mqtt/plant"}: `{"password":"\"PLANT_PASSWORD","server":"tcp://10.0.0.5:1883","username":"gateway"}`,
	}, all)
}
