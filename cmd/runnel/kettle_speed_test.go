package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func BenchmarkKettleCSV(b *testing.B) {
	const rows = 2_000_000
	b.Chdir(b.TempDir())
	writeOrders(b, "in.csv", rows)
	require.NoError(b, os.WriteFile("t.ktr", []byte(ktr("in>keep>name>out",
		kettleStep("in", "CsvInput", `filename=in.csv|separator=,|enclosure="|header=Y`, each("fields/field",
			"name=id|type=Integer|format=#", "name=customer", "name=country", "name=status", "name=amount|type=Number|format=#.##", "name=qty|type=Integer")),
		kettleStep("keep", "FilterRows", nested("compare/condition", leaf("amount", ">", "Integer", "100"))),
		kettleStep("name", "ValueMapper", "field_to_use=status|non_match_default=other",
			each("fields/field", "source_value=N|target_value=new", "source_value=P|target_value=paid", "source_value=S|target_value=shipped")),
		textOutput("out", `enclosure="|enclosure_fix_disabled=N`))), 0o600))
	before := cpuTime(b)
	for b.Loop() {
		var out screen
		require.Zero(b, execute(b.Context(), &out, "run", "t.ktr"), &out)
	}
	b.ReportMetric(float64(rows*b.N)/(cpuTime(b)-before).Seconds(), "rows/cpu-s")
}
