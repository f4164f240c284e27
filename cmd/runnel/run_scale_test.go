package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// writeOrders writes so many rows of six columns, of which customer has about a third as many values, and returns their size.
func writeOrders(t testing.TB, path string, count int) int64 {
	file, err := os.Create(path)
	require.NoError(t, err)
	defer file.Close()
	out, random := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 2))
	fmt.Fprintln(out, "id,customer,country,status,amount,qty")
	for id := range count {
		fmt.Fprintf(out, "%d,c%d,%s,%c,%.2f,%d\n",
			id, random.IntN(count/3+1), []string{"DE", "FR", "US", "CN"}[random.IntN(4)], "NPSC"[random.IntN(4)], random.Float64()*1000, random.IntN(20))
	}
	require.NoError(t, out.Flush())
	info, err := file.Stat()
	require.NoError(t, err)
	return info.Size()
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func BenchmarkRunCSV(b *testing.B) {
	const rows = 3_000_000
	b.Chdir(b.TempDir())
	writeOrders(b, "in.csv", rows)
	require.NoError(b, os.WriteFile("flow.yaml", []byte(`
graph:
  nodes:
    in: {type: source, nodeType: file, props: {datasource: in.csv}}
    keep: {type: operator, nodeType: filter, props: {expr: amount > 100}}
    name: {type: operator, nodeType: valuemap, props: {field: status, map: {N: new, P: paid, S: shipped}, default: other}}
    out: {type: sink, nodeType: file, props: {path: out.csv, fileType: csv, hasHeader: true}}
  topo:
    edges: {in: [keep], keep: [name], name: [out]}`), 0o600))
	before := cpuTime(b)
	for b.Loop() {
		var out screen
		require.Zero(b, execute(b.Context(), &out, "run", "flow.yaml"), &out)
	}
	b.ReportMetric(float64(rows*b.N)/(cpuTime(b)-before).Seconds(), "rows/cpu-s")
}

// peakMemory returns the most bytes of its own that a process had whenever it was looked at, until it ends.
func peakMemory(pid int) (peak int64) {
	own := regexp.MustCompile(`RssAnon:\s+(\d+)`)
	for range time.Tick(5 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprint("/proc/", pid, "/status"))
		match := own.FindSubmatch(status)
		if match == nil {
			break
		}
		kib, _ := strconv.ParseInt(string(match[1]), 10, 64)
		peak = max(peak, kib<<10)
	}
	return peak
}

func TestASortThatFindsNoRoomOnDiskSaysSo(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "flow.yaml", chainOf(`in rows {rows: [{n: 1}], repeat: 5000}`,
		`wide function {expr: "concat('`+strings.Repeat("x", 1000)+`', n) AS text"}`, `sort orderby {sorts: [{field: n}]}`, toOut))
	cmd, out := f.command("sh", "-c", `ulimit -f 2048 && exec "$0" run flow.yaml --memory 1MiB`, program(t))
	assert.Contains(t, f.await(cmd, out, 1, "runnel: sort cannot keep its rows on disk: write "), "file too large")
	assert.NoFileExists(t, f.path("out"))
}

func TestInputTenTimesTheMemoryIsSortedAndGrouped(t *testing.T) {
	t.Parallel()
	rows, memory := 1_500_000, int64(4<<20)
	if build, _ := debug.ReadBuildInfo(); slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		rows, memory = 60_000, 1<<20 // for the sake of time, and there is no telling its own memory then
	}
	f := newFolder(t, "flow.yaml", `
graph:
  nodes:
    in: {type: source, nodeType: file, props: {datasource: in.csv}}
    sort: {type: operator, nodeType: orderby, props: {sorts: [{field: qty}]}}
    group: {type: operator, nodeType: aggregate, props: {keys: [customer], columns: [{name: total, fn: SUM, field: qty}]}}
    sorted: {type: sink, nodeType: file, props: {path: sorted.csv, fileType: csv, fields: [qty, id]}}
    groups: {type: sink, nodeType: file, props: {path: groups.csv, fileType: csv, fields: [customer, total]}}
    all: {type: sink, nodeType: nop}
  topo:
    edges: {in: [sort, group, all], sort: [sorted], group: [groups]}`)
	size := writeOrders(t, f.path("in.csv"), rows)
	cmd, out := f.start("flow.yaml", "--memory", fmt.Sprint(memory))
	peak := peakMemory(cmd.Process.Pid)
	shown := f.await(cmd, out, 0, "flow: done")
	assert.Len(t, regexp.MustCompile(fmt.Sprintf(`(?m)^(in|all) +%d +%[1]d`, rows)).FindAllString(shown, -1), 2, shown)
	if memory > 1<<20 {
		const ofAnyRun = 14 << 20
		assert.Greater(t, size, 10*memory)
		assert.Less(t, peak, memory+ofAnyRun)
	}

	var byQuantity [20]strings.Builder
	totals := map[string]int{}
	for line := range strings.FieldsSeq(f.read("in.csv")) {
		cells := strings.Split(line, ",")
		if quantity, err := strconv.Atoi(cells[5]); err == nil {
			totals[cells[1]] += quantity
			byQuantity[quantity].WriteString(cells[5] + "," + cells[0] + "\n")
		}
	}
	sorted := f.read("sorted.csv")
	for i := range byQuantity {
		var found bool
		sorted, found = strings.CutPrefix(sorted, byQuantity[i].String())
		require.True(t, found, "the rows of the quantity %d, as they came", i)
	}
	assert.Empty(t, sorted)
	for line := range strings.FieldsSeq(f.read("groups.csv")) {
		customer, total, _ := strings.Cut(line, ",")
		if want, has := totals[customer]; !has || total != strconv.Itoa(want) {
			require.Fail(t, "a wrong group", "%s, not %d", line, want)
		}
		delete(totals, customer)
	}
	assert.Zero(t, len(totals))
}
