package cli

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"runnel/internal/config"
	"runnel/internal/props"
	"runnel/internal/rowfile"
	"runnel/internal/trial"
	"runnel/planner"
	"runnel/sql"
	"runnel/sql/funcs"
)

// query is a run of the command of that name.
type query struct {
	screen
	options planner.Options
	file    rowfile.Options
	stream  sql.StreamOptions
	output  string
	header  bool
	lost    int
}

func queryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "query SQL [FILE...]", Short: "Run SQL on files or standard input, with no daemon",
		Long: `Runs a SELECT on JSON lines, JSON or csv, plain or compressed with gzip or zstd. Any name can stand in FROM.
Without a window, aggregates, GROUP BY, ORDER BY and LIMIT cover the whole input.

The form of a file is found from its content; where that leaves a doubt, the error names the flag that settles it.
A row that fails is shown with its line, the others go on, and the exit code is 1.`,
		Example: `  runnel query 'SELECT device, temp FROM t WHERE temp > 50' readings.csv
  runnel query -o table 'SELECT device, count(*), avg(temp) FROM t GROUP BY device' logs/*.gz
  runnel query --timestamp ts 'SELECT max(temp), window_end() FROM t GROUP BY TUMBLINGWINDOW(hh, 1)' < day.jsonl`,
		Args: between(1, many),
	}
	q, flags := &query{options: planner.DefaultOptions}, cmd.Flags()
	flags.StringVarP(&q.output, "output", "o", "lines", "The `form` of the results: lines (of JSON), csv or table")
	flags.StringVar(&q.file.Type, "type", "", "The `type` of the files: lines, json or csv")
	flags.StringVar(&q.file.Encoding, "encoding", "", "The `name` of their encoding, such as windows-1252 (default UTF-8, or as a byte order mark says)")
	flags.IntVar(&q.file.SkipLines, "skip", 0, "How many `lines` to pass over at the start of each")
	flags.StringVar(&q.file.Delimiter, "delimiter", "", "The `text` between the cells of csv")
	flags.BoolVar(&q.header, "header", false, "Whether csv begins with the names of its columns; with --header=false they are col0, col1 and so on")
	flags.StringVar(&q.file.Decimal, "decimal", "", "The decimal `mark` in csv: . or ,")
	flags.StringVar(&q.file.DateOrder, "date-order", "", "The `order` in dates such as 01/02/2024: dmy or mdy; or text, which leaves all dates as written")
	flags.StringVar(&q.stream.Timestamp, "timestamp", "", "The `column` whose time the windows go by (default the clock)")
	flags.StringVar(&q.stream.TimestampFormat, "timestamp-format", "", "Its `format`, as for TIMESTAMP_FORMAT")
	flags.DurationVar((*time.Duration)(&q.options.LateTolerance), "late-tolerance", time.Second, "The `time` by which those times may be out of order")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if q.open(cmd); flags.Changed("header") {
			q.file.Header = &q.header
		}
		return q.finish(q.run(cmd, args[0], args[1:]))
	}
	return cmd
}

func (q *query) run(cmd *cobra.Command, statement string, names []string) error {
	limits, err := config.Load("", os.Getenv, nil)
	if err != nil {
		return err
	}
	q.file.MaxRow = int(limits.PayloadSize)
	if err := errors.Join(props.Choose("output", &q.output, "lines", "csv", "table"), q.file.Check()); err != nil {
		return usage("--" + err.Error())
	}
	plan, err := q.plan(statement, limits)
	if err != nil {
		return err
	}
	progress := newProgress(cmd)
	files, err := progress.files(cmd, names)
	if err != nil {
		return err
	}
	printer, input := q.newPrinter(), plan.Inputs[0]
	input.WatchColumns()
	err = (&trial.Query{
		Plan: plan, Options: q.file, JSONDepth: limits.JSONDepth, Emit: printer.print,
		Lost: func(file string, line int64, err error) {
			nameFlag(err)
			if q.lost++; file != "" {
				err = &trial.FileError{File: file, Line: line, Err: err}
			}
			progress.clear()
			q.note(err.Error())
		},
		Pause: func() error {
			progress.update(printer.printed && q.terminal() != nil)
			return q.buffer.Flush()
		},
	}).Run(cmd.Context(), files)
	progress.clear()
	printer.finish()
	if note := input.Absent(); err == nil && note != "" {
		q.note(note)
	}
	if nameFlag(err); err == nil && q.lost > 0 {
		err = fmt.Errorf("%s failed", counted(q.lost, "row"))
	}
	return err
}

// nameFlag has a doubt about a file point to this command's flag.
func nameFlag(err error) {
	if doubt, ok := errors.AsType[*rowfile.Doubt](err); ok {
		doubt.Option = "--" + doubt.Option
	}
}

func (q *query) plan(text string, limits *config.Config) (*planner.Plan, error) {
	statement, err := sql.ParseSelect(text, sql.Limits{Size: int(limits.SQLSize), Depth: limits.SQLDepth})
	if err != nil {
		return nil, err
	}
	if err := sql.CheckTimestampFormat(q.stream.TimestampFormat); err != nil {
		return nil, usage("--timestamp-format: " + err.Error())
	}
	name := statement.From.Stream.Name
	q.options.IsEventTime, q.options.SendNilField = q.stream.Timestamp != "", q.output != "lines"
	now := time.Now()
	return planner.New(statement, q.options, &planner.Setting{
		Catalog: trial.Streams{name: {Name: name, Options: q.stream}}, StateLimit: int64(limits.StateSize), Finite: true,
		Rule: funcs.Rule{ID: "query", Started: now, Zone: time.Local, Installation: now.String(), ValueLimit: int64(limits.ValueSize)},
	})
}
