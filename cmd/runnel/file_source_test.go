package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/testkit"
)

func (s *site) appendTo(name, text string) {
	s.t.Helper()
	file, err := os.OpenFile(filepath.Join(s.files, name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	require.NoError(s.t, err)
	_, err = file.WriteString(text)
	require.NoError(s.t, errors.Join(err, file.Close()))
}

func TestEachRuleReadsAFileToItsEnd(t *testing.T) {
	s := newSite(t)
	s.appendTo("excel.csv", "\uFEFFprice;temp\r\n\r\n1.50;61,5\r\n2;off\r\n007;70\r\n")
	s.createStream(`CREATE STREAM excel (price STRING, temp FLOAT) WITH (TYPE="file", DATASOURCE="excel.csv")`)
	from := `,"file":"` + filepath.Join(s.files, "excel.csv") + `"}`
	for _, id := range []string{"a", "b"} {
		s.must("POST", "/rules", `{"id": "`+id+`", "sql": "SELECT price, temp, meta(file) AS file FROM excel", "actions": [{"file": {"path": "`+id+`.txt"}}]}`)
		s.awaitLines(id+".txt", `{"price":"1.50","temp":61.5`+from, `{"price":"007","temp":70`+from)
		testkit.Eventually(t, func(c *assert.CollectT) { assert.Equal(c, "stopped", s.status(id)["status"]) })
		assert.Contains(t, s.must("GET", "/rules/"+id+"/status", ""), "excel.csv:4: column temp: expected float")
	}
}

func TestAFollowedFileGoesOnAfterARestart(t *testing.T) {
	s, rows := newSite(t), testkit.Numbered(0, 4)
	s.must("PUT", "/metadata/sources/file/confKeys/tail", `{"follow": true}`)
	s.createStream(`CREATE STREAM logged () WITH (TYPE="file", DATASOURCE="a.log", CONF_KEY="tail")`)
	s.appendTo("a.log", rows[0]+"\n"+rows[1][:3])
	s.must("POST", "/rules", `{"id": "r", "sql": "SELECT * FROM logged", "actions": [{"file": {"path": "out.txt"}}]}`)
	s.awaitLines("out.txt", rows[0])
	s.stop()
	s.appendTo("a.log", rows[1][3:]+"\n")
	require.NoError(t, os.Rename(filepath.Join(s.files, "a.log"), filepath.Join(s.files, "a.log.1")))
	s.appendTo("a.log", strings.Join(rows[2:], "\n")+"\n")
	s.start()
	s.awaitLines("out.txt", rows...)
}
