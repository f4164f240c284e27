package cli

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/unicode/norm"

	"runnel/internal/trial"
)

// verdict is what --json says of a test.
type verdict struct {
	Passed      bool               `json:"passed"`
	Rows        []json.RawMessage  `json:"rows"`
	Failures    []trial.Failure    `json:"failures"`
	Differences []trial.Difference `json:"differences"`
}

func (b *bench) judge(cmd *cobra.Command, report *trial.Report) (err error) {
	v := verdict{Rows: report.Rows, Failures: report.Failures, Differences: []trial.Difference{}}
	if b.expect != "" {
		expected, unreadable := readRows(cmd, b.expect)
		if unreadable != nil {
			return unreadable
		} else if v.Differences = trial.Diff(expected, report.Rows); len(v.Differences) > 0 {
			err = fmt.Errorf("%s: expected %s, got %d", counted(len(v.Differences), "difference"), counted(len(expected), "row"), len(report.Rows))
		}
	}
	if v.Passed = err == nil; b.json {
		printJSON(&b.screen, v)
		return err
	}
	for _, failure := range v.Failures {
		b.note(failure.Place + ": dropped: " + failure.Error)
	}
	switch {
	case b.expect == "":
		for _, row := range v.Rows {
			fmt.Fprintf(b.out, "%s\n", row)
		}
	case v.Passed:
		fmt.Fprintln(b.out, "ok:", counted(len(v.Rows), "row"), "as expected")
	}
	for _, d := range v.Differences {
		b.printDifference(d)
	}
	return err
}

func (b *bench) printDifference(d trial.Difference) {
	switch {
	case d.Got == nil:
		fmt.Fprintf(b.out, "%s: this row did not come\n- %s\n", d.Place, d.Expected)
	case d.Expected == nil:
		fmt.Fprintf(b.out, "row %d was not expected\n+ %s\n", d.Row, d.Got)
	default:
		fmt.Fprintf(b.out, "%s: row %d differs in %s\n- %s\n+ %s\n", d.Place, d.Row, oneLine(strings.Join(d.Columns, ", ")), d.Expected, d.Got)
		if norm.NFC.String(string(d.Expected)) == norm.NFC.String(string(d.Got)) {
			fmt.Fprintln(b.out, "  They look alike, but one has accents as separate characters.")
		}
	}
}
