package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// rule has a %s in its SQL where a WHERE can go.
type rule struct{ id, sql, action string }

// put creates or updates the rule. Each version has a condition of its own, which all messages pass.
func (r rule) put(ctx context.Context, d *daemon, version int) error {
	sql := fmt.Sprintf(r.sql, fmt.Sprintf("WHERE n > %d", -1-version))
	return d.put(ctx, "/rules/"+r.id, fmt.Sprintf(`{"id": %q, "sql": %q, "actions": [%s]}`, r.id, sql, r.action))
}

// output is a rule that writes files, in a folder named after it, whose names sort in writing order.
type output struct {
	id, sql, properties string
	isCSV               bool
	check               func(*tally, row)
}

const (
	sums    = "SELECT min(n) AS `first`, max(n) AS n, count(*) AS `count`, sum(n) AS `sum` FROM soak %s GROUP BY "
	rolling = `, "rollingNamePattern": "suffix", "rollingCount": 5000`
)

var outputs = []output{
	{"lines", "SELECT * FROM soak %s", rolling, false, (*tally).plain},
	{"csv", "SELECT k, n FROM soak %s", rolling + `, "fileType": "csv", "hasHeader": true`, true, (*tally).plain},
	{"count-window", sums + fmt.Sprintf("COUNTWINDOW(%d)", round), "", false, (*tally).countWindow},
	{"time-window", sums + "TUMBLINGWINDOW(ss, 1)", "", false, (*tally).window},
	{"function", "SELECT n, acc_sum(n) AS `sum`, lag(n, 1, -1) OVER (PARTITION BY k) AS `before` FROM soak %s", "", false, (*tally).function},
}

func (o output) rule() rule {
	name := "rows.jsonl"
	if o.isCSV {
		name = "{{.k}}.csv"
	}
	return rule{o.id, o.sql, fmt.Sprintf(`{"file": {"path": "%s/%s"%s}}`, o.id, name, o.properties)}
}

func (o output) result(root string, sent int) (result, error) {
	entries, err := os.ReadDir(filepath.Join(root, o.id))
	if err != nil && !os.IsNotExist(err) {
		return result{}, err
	}
	t := tally{byKey: o.isCSV}
	for _, entry := range entries {
		if err := o.read(filepath.Join(root, o.id, entry.Name()), &t); err != nil {
			return result{}, err
		}
	}
	return t.result(sent), nil
}

func (o output) read(path string, t *tally) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	if o.isCSV && (!lines.Scan() || lines.Text() != "k,n") {
		t.faults.wrong++
	}
	for lines.Scan() {
		if r, ok := o.parse(lines.Text(), filepath.Base(path)); ok {
			o.check(t, r)
		} else {
			t.faults.wrong++
		}
	}
	return lines.Err()
}

func (o output) parse(line, file string) (r row, ok bool) {
	if !o.isCSV {
		ok = json.Unmarshal([]byte(line), &r) == nil
		return r, ok
	}
	key, number, _ := strings.Cut(line, ",")
	k, badKey := strconv.Atoi(key)
	n, badNumber := strconv.Atoi(number)
	return row{N: n, K: k}, badKey == nil && badNumber == nil && strings.HasPrefix(file, key+"_")
}
