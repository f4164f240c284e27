package main

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/testkit"
)

type listedFile struct {
	Action, Path string
	Size         int64
	Open         bool
}

func (s *site) listFiles(path string) (files []listedFile) {
	s.t.Helper()
	require.NoError(s.t, json.Unmarshal([]byte(s.must("GET", path, "")), &files))
	return files
}

func TestARuleListsItsFiles(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.must("POST", "/streams", demoStream)
	s.must("PUT", "/rules/r", `{"sql":"SELECT * FROM demo","actions":[{"nop":{}},{"file":{"path":"a.jsonl","rollingCount":2}}]}`)
	assert.Empty(t, s.listFiles("/rules/r/files"))
	testkit.Connect(t, s.broker.URL()).Send("t/x", "["+strings.Join(testkit.Numbered(1, 602), ",")+"]")
	current := filepath.Join(s.files, "a.jsonl")
	s.awaitLines("a.jsonl", testkit.Numbered(601, 602)...)
	s.stop()
	s.start()
	files := s.listFiles("/rules/r/files")
	require.Len(t, files, 200)
	assert.Contains(t, files, listedFile{"file_1", current, 10, true})
	assert.Equal(t, files[:3], s.listFiles("/rules/r/files?limit=3"))

	s.must("POST", "/rules/r/stop", "")
	rolled, err := filepath.Glob(filepath.Join(s.files, "a_*"))
	require.NoError(t, err)
	newest := rolled[len(rolled)-1]
	for _, path := range rolled[:len(rolled)-1] {
		require.NoError(t, os.Remove(path))
	}
	assert.ElementsMatch(t, []listedFile{{"file_1", current, 10, false}, {"file_1", newest, 20, false}}, s.listFiles("/rules/r/files"))
	s.converse([]exchange{{"GET /rules/r/files?limit=0", "", 400, "...limit..."}, {"GET /rules/x/files", "", 404, "..."}})
}

func TestTheEndOfARulesFile(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.must("POST", "/streams", demoStream)
	s.must("PUT", "/rules/r", `{"sql":"SELECT * FROM demo","actions":[{"file":{"path":"{{.to}}","dataTemplate":"{{.n}}"}},{"file":{"path":"packed","compression":"gzip"}}]}`)
	row := func(to string, n int, width int) string { return fmt.Sprintf(`{"to":%q,"n":"%0*d"}`, to, width, n) }
	client := testkit.Connect(t, s.broker.URL())
	client.Send("t/x", row("short", 1, 1), row("short", 2, 1), row("cut", 1, 40_000), row("cut", 2, 40_000), row("exact", 1, 5), row("exact", 2, 32_767), row("exact", 3, 32_767))
	testkit.Eventually(t, func(c *assert.CollectT) { assert.Contains(c, s.must("GET", "/overview", ""), `"in":7,"out":14`) })
	s.must("POST", "/rules/r/stop", "")
	require.NoError(t, os.WriteFile(filepath.Join(s.files, "foreign"), []byte("x"), 0o600))
	tail := func(name string) string {
		return "/rules/r/files/tail?path=" + url.QueryEscape(filepath.Join(s.files, name))
	}
	assert.Equal(t, "1\n2", s.must("GET", tail("short"), ""))
	assert.Equal(t, fmt.Sprintf("%040000d", 2), s.must("GET", tail("cut"), ""))
	assert.Equal(t, fmt.Sprintf("%032767d\n%032767d", 2, 3), s.must("GET", tail("exact"), ""))
	s.converse([]exchange{
		{"GET " + tail("packed"), "", 400, "...is compressed with gzip..."},
		{"GET " + tail("foreign"), "", 404, "...is not among the files of rule r..."},
	})
}

func TestTheNamesThatAFileActionWouldGive(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const call = "POST /metadata/sinks/file/targets"
	at := `{"path":"` + s.files + "/"
	s.converse([]exchange{
		{call, `{"props":{"path":"a.csv"},"rule":"r"}`, 200, `{"targets":[` + at + `a.csv","note":"the current file"}]}`},
		{call, `{"props":{"path":"{{.site.id}}/a.csv.gz","rollingCount":5}}`, 200,
			`{"targets":[` + at + `<site.id>/a.csv.gz","note":"the current file"},` + at + `<site.id>/a_1....csv.gz","note":"after it has rolled"}]}`},
		{call, `{"props":{"path":"{{.d}}.txt"},"rows":[{"d":"a%"},{"d":"a%"},{}]}`, 200,
			`{"targets":[` + at + `a%25.txt","note":"the current file"},` + at + `_missing.txt","note":"the current file"}]}`},
		{call, `{"props":{"path":"{{upper .d}}.txt","rollingNamePattern":"prefix"},"rows":[{"d":"x"}]}`, 200, `{"targets":[` + at + `1..._X.txt","note":"each file...`},
		{call, `{"props":{"path":"{{upper .d}}.txt"}}`, 200, `{"targets":[` + at + `_missing.txt",...`},
		{call, `{"props":{"path":"../a"}}`, 400, `...outside the file roots...`},
		{call, `{"props":{"path":"a","rollingCont":1}}`, 400, `...did you mean...`},
		{"POST /metadata/sinks/log/targets", `{"props":{}}`, 200, `{"targets":[]}`},
		{"POST /metadata/sinks/fil/targets", `{"props":{}}`, 404, `...`},
	})
	touched, err := os.ReadDir(s.files)
	require.NoError(t, err)
	assert.Empty(t, touched)
}
