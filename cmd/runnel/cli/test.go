package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"runnel/internal/config"
	"runnel/internal/engine"
	"runnel/internal/ruleset"
	"runnel/internal/suggest"
	"runnel/internal/trial"
	"runnel/planner"
	"runnel/planner/graph"
	"runnel/sql"
	"runnel/sql/funcs"
)

// bench is a run of test.
type bench struct {
	screen
	rule, node, expect, start, zone string
	inputs                          []string
	every                           time.Duration
	keepOpen                        bool
}

func testCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "test FILE|TEXT...", Short: "Run a rule on sample rows, with no daemon",
		Long: `Runs a rule's SQL or graph, with its options, on sample rows and a virtual clock, and prints its rows. No action runs.
The arguments hold the rule, or just a SELECT, and any streams. A stream that is not there is schemaless.

Samples are JSON lines or an array. No time passes unless you say so, and their end closes the time windows.
  {"@wait": "10s"}                     moves the clock; in a row, before that row
  {"@stream": "pumps", "bar": 6}       names the row's stream, for a join
  {"@topic": "plant/north", "bar": 6}  sets meta(topic)
  {"@payload": "p1,6"}                 is a message as text, for a delimited or binary stream

With --expect it shows how the rows differ from those, and then exits with 1.`,
		Example: `  runnel test hot.yaml -i samples.jsonl --expect hot.expected.jsonl
  echo '{"t": 1} {"t": 2}' | runnel test 'SELECT avg(t) FROM demo GROUP BY TUMBLINGWINDOW(ss, 10)'
  runnel test streams.sql join.json -i pumps=pumps.jsonl -i valves=valves.jsonl --every 1s`,
		Args: between(1, many),
	}
	b, flags := new(bench), cmd.Flags()
	b.addFlag(cmd)
	flags.StringArrayVarP(&b.inputs, "input", "i", []string{"-"}, "The samples, as `[STREAM=]FILE`; can be repeated, and each starts at the same time")
	flags.StringVarP(&b.expect, "expect", "e", "", "A `file` of the rows that should come out, in order")
	flags.StringVar(&b.rule, "rule", "", "The `id` of the rule to test, if there are several")
	flags.StringVar(&b.node, "node", "", "The `name` of the node of a flow whose rows to print, in place of those of all its sinks")
	flags.DurationVar(&b.every, "every", 0, "The `time` that passes from one row to the next, where there is no @wait")
	// Before 2026 the clock counts as unset, so that no event time is too far ahead of it.
	flags.StringVar(&b.start, "start", "2000-01-01T00:00:00Z", "The `time` on the clock at first")
	flags.StringVar(&b.zone, "zone", "UTC", "The daemon's time `zone`, such as Europe/Berlin or Local")
	flags.BoolVar(&b.keepOpen, "keep-open", false, "Leave windows open at the end, as a live rule would")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		b.open(cmd)
		return b.finish(b.run(cmd, args))
	}
	return cmd
}

func (b *bench) run(cmd *cobra.Command, args []string) error {
	start, errStart := time.Parse(time.RFC3339, b.start)
	zone, errZone := time.LoadLocation(b.zone)
	switch {
	case errStart != nil:
		return usage("--start takes a time such as 2026-03-04T07:00:00Z")
	case errZone != nil:
		return usageError{errZone}
	case b.every < 0:
		return usage("--every cannot be below zero")
	case (slices.Contains(args, "-") || b.expect == "-") && slices.Contains(b.inputs, "-"):
		return usage("standard input can be read only once, so give the samples with --input")
	}
	limits := config.Default()
	plan, err := b.plan(cmd, args, limits, funcs.Rule{Started: start, Zone: zone, Installation: "test", ValueLimit: int64(limits.ValueSize)})
	if err != nil {
		return err
	}
	samples, err := b.readSamples(cmd, plan)
	if err != nil {
		return err
	}
	report, err := trial.Script{Samples: samples, Start: start.In(zone), JSONDepth: limits.JSONDepth, KeepOpen: b.keepOpen}.Run(cmd.Context(), plan)
	if err != nil {
		return err
	}
	return b.judge(cmd, report)
}

func (b *bench) plan(cmd *cobra.Command, args []string, limits *config.Config, rule funcs.Rule) (*planner.Plan, error) {
	// A test needs none of the secrets in actions, so a variable that is not set matters only in the SELECT.
	var unset []string
	items, err := readDefinitions(cmd, args, reading{lastResort: "test", getenv: func(name string) (string, bool) {
		if text, set := os.LookupEnv(name); set {
			return text, true
		}
		unset = append(unset, "${"+name+"}")
		return "${" + name + "}", true
	}})
	if err != nil {
		return nil, err
	}
	key, err := b.choose(items)
	if err != nil {
		return nil, err
	}
	query, flow, options, err := engine.QueryOf([]byte(items.set[key]))
	if i := slices.IndexFunc(unset, func(variable string) bool { return strings.Contains(query, variable) }); i >= 0 {
		err = fmt.Errorf("the variable in %s is not set", unset[i])
	}
	if rule.ID = key.Name; err != nil {
		return nil, items.locate(key, err)
	}
	if b.node != "" {
		if flow == nil {
			return nil, usage("--node is for a flow, and this rule is SQL")
		} else if err := flow.Has(b.node); err != nil {
			return nil, err
		}
		flow = flow.UpTo(b.node, 0)
	}
	setting := &planner.Setting{
		Rule: rule, StateLimit: int64(limits.StateSize), Limits: sql.Limits{Size: int(limits.SQLSize), Depth: limits.SQLDepth}, Operators: limits.GraphOperators,
	}
	if setting.Catalog, setting.Surroundings, err = catalogOf(items); err != nil {
		return nil, err
	}
	plan, err := planner.Build(query, flow, options, setting)
	if err != nil {
		return nil, items.locate(key, err)
	}
	return plan, nil
}

func (b *bench) choose(items *definitions) (ruleset.Key, error) {
	var ids []string
	for _, key := range items.set.Keys(ruleset.Rule) {
		ids = append(ids, key.Name)
	}
	switch {
	case len(ids) == 0:
		return ruleset.Key{}, errors.New("there is no rule in what was given")
	case b.rule == "" && len(ids) == 1:
		b.rule = ids[0]
	case b.rule == "":
		return ruleset.Key{}, usage("there are " + counted(len(ids), "rule") + ", so choose one, as in --rule " + ids[0])
	case !slices.Contains(ids, b.rule):
		return ruleset.Key{}, fmt.Errorf("there is no rule %q%s", b.rule, suggest.Hint(b.rule, ids))
	}
	return ruleset.Key{Kind: ruleset.Rule, Name: b.rule}, nil
}

// assumedStreams makes up a schemaless stream for a name that is not defined.
type assumedStreams struct{ trial.Streams }

func (s assumedStreams) Stream(name string) *sql.Stream {
	if s.Streams[name] == nil {
		s.Streams[name] = &sql.Stream{Name: name, Options: sql.StreamOptions{Datasource: name}}
	}
	return s.Streams[name]
}

func catalogOf(items *definitions) (assumedStreams, trial.Flows, error) {
	streams, flows := assumedStreams{trial.Streams{}}, trial.Flows{}
	for _, key := range items.set.Sorted() {
		var err error
		switch key.Kind {
		case ruleset.Stream:
			streams.Streams[key.Name], err = sql.ParseStream(items.set[key], sql.NoLimits)
		case ruleset.Flow:
			flows[key.Name], _, err = graph.ParseFlow([]byte(items.set[key]))
		}
		if err != nil {
			return streams, nil, items.locate(key, err)
		}
	}
	return streams, flows, nil
}

func (b *bench) readSamples(cmd *cobra.Command, plan *planner.Plan) (samples []trial.Sample, err error) {
	var streams []string
	for _, input := range plan.Inputs {
		streams = append(streams, input.Stream.Label())
	}
	for _, input := range b.inputs {
		stream, path, named := strings.Cut(input, "=")
		if _, err := os.Stat(input); !named || err == nil || isInline(input) {
			stream, path = "", input
		} else if !slices.Contains(streams, stream) {
			return nil, usage(fmt.Sprintf("--input: the rule reads no stream %q%s", stream, suggest.Hint(stream, streams)))
		}
		rows, err := readRows(cmd, path)
		if err != nil {
			return nil, err
		}
		if len(rows) == 0 && len(b.inputs) == 1 {
			return nil, errors.New("there are no sample rows; give them with --input, or on standard input")
		}
		more, err := trial.Samples(rows, stream, streams, b.every)
		if err != nil {
			return nil, err
		}
		samples = append(samples, more...)
	}
	for _, input := range plan.Inputs {
		name := input.Stream.Label()
		if input.Tables != nil && !slices.ContainsFunc(samples, func(sample trial.Sample) bool { return sample.Stream == name }) {
			b.note(fmt.Sprintf("table %s is empty; give its rows with --input %s=FILE", name, name))
		}
	}
	return samples, nil
}

func readRows(cmd *cobra.Command, arg string) ([]trial.Row, error) {
	label, content, err := readArg(cmd, arg)
	if err != nil {
		return nil, err
	}
	return trial.ParseRows(label, content)
}
