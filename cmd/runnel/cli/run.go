package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"runnel/internal/config"
	"runnel/internal/finite"
	"runnel/internal/job"
	"runnel/internal/kettle"
	"runnel/internal/props"
)

// levels are Kettle's, from the quietest.
var levels = []string{"nothing", "error", "minimal", "basic", "detailed", "debug", "rowset", "rowlevel"}

const smallestMemory = 1 << 20

// Engines gives a run its engines.
type Engines func(config.Config, *slog.Logger) finite.Opener

// batch is a run of the command "run".
type batch struct {
	file, level, memory string
	params, included    []string
	dryRun              bool
	runner              finite.Runner

	// mu guards the rest, since steps can run in parallel.
	mu sync.Mutex
	screen
	progress *progress
	isJob    bool
	results  []stepResult
	// running has what the progress says of each step.
	running map[*job.Work]string
}

// RunCommand returns the command that runs a file to its end.
func RunCommand(engines Engines) *cobra.Command {
	cmd := &cobra.Command{
		Use: "run FILE", Short: "Run a rule, flow or job to its end, with no daemon",
		Long: `Runs a rule, a flow, a file of definitions or a job (JSON or YAML), or Kettle's .ktr or .kjb, and prints each step's counts.
Its sources must end: files, tables or rows. All of it is checked first. A row that fails with no errorTo fails the run.
Pan's spellings work too: /file:x.ktr, -file=x.ktr, -param:A=1, -level:Rowset.`,
		Example:            "  runnel run orders.yaml --param day=2026-03-04\n  runnel run nightly.kjb --memory 64MiB --level rowset",
		DisableFlagParsing: true, // until Pan's spellings have been turned into ours
	}
	b, flags := &batch{running: map[*job.Work]string{}}, cmd.Flags()
	flags.StringVar(&b.file, "file", "", "Another way to give the `FILE`")
	flags.StringArrayVarP(&b.params, "param", "p", nil, "The value of a parameter, as `NAME=VALUE`; can be repeated")
	flags.StringArrayVar(&b.included, "include", nil, "A `file` of streams, tables, confKeys and sub-flows for it to use; can be repeated")
	flags.StringVar(&b.level, "level", "basic", "How `much` is printed: error, basic for the counts at the end, or rowset for those as it goes")
	flags.StringVar(&b.memory, "memory", "", "The `size` of what a step's rules can keep, such as 64MiB; sorts and groups go on on disk (default limits.stateSize, 256MiB)")
	flags.DurationVar(&b.runner.Patience, "retry-for", 5*time.Second, "The `time` for which a database or other server can be down")
	flags.BoolVar(&b.dryRun, "dry-run", false, "Only check")
	flags.BoolVar(&b.json, "json", false, "Print JSON, for scripts")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := b.parse(cmd, args); err != nil {
			return usageError{err}
		} else if help, _ := flags.GetBool("help"); help {
			return cmd.Help()
		}
		b.open(cmd)
		b.progress = newProgress(cmd)
		ctx, stop := outlastTerminal(cmd.Context())
		defer stop()
		return b.finish(b.conclude(b.run(ctx, engines)))
	}
	return cmd
}

// outlastTerminal keeps a closed terminal or pipe from killing a run, which would leave its files open and its temporary folder.
func outlastTerminal(ctx context.Context) (context.Context, context.CancelFunc) {
	signal.Ignore(syscall.SIGPIPE)
	if signal.Ignored(syscall.SIGHUP) { // under nohup
		return ctx, func() {}
	}
	return signal.NotifyContext(ctx, syscall.SIGHUP)
}

func (b *batch) parse(cmd *cobra.Command, args []string) error {
	args, err := fromPan(args)
	if err == nil {
		err = cmd.Flags().Parse(args)
	}
	if err != nil || cmd.Flags().Changed("help") {
		return err
	}
	if args = cmd.Flags().Args(); b.file != "" {
		args = append(args, b.file)
	}
	if err := between(1, 1)(cmd, args); err != nil {
		return err
	}
	if i := slices.IndexFunc(b.params, func(param string) bool { return strings.Index(param, "=") < 1 }); i >= 0 {
		return errors.New("--param: expected NAME=VALUE")
	}
	var memory props.Size
	if b.memory != "" && (memory.Set(b.memory) != nil || memory < smallestMemory) {
		return errors.New("--memory: expected a size of 1MiB or more, such as 64MiB")
	}
	b.file, b.runner.Memory = args[0], int64(memory)
	return props.Choose("--level", &b.level, levels...)
}

func (b *batch) shows(level string) bool {
	return slices.Index(levels, b.level) >= slices.Index(levels, level)
}

func (b *batch) run(ctx context.Context, engines Engines) error {
	settings, err := config.Load("", os.Getenv, nil)
	if err != nil {
		return err
	}
	if b.runner.Open = engines(*settings, slog.New(rowLog{b})); b.runner.Memory == 0 {
		b.runner.Memory = int64(settings.StateSize)
	}
	given := map[string]string{}
	for _, param := range b.params {
		name, value, _ := strings.Cut(param, "=")
		given[name] = value
	}
	start, err := (&job.Loader{Getenv: os.LookupEnv, Translates: kettle.IsFile, Translate: kettle.Load}).Load(b.file, b.included, given)
	if err != nil {
		return err
	}
	works := start.Works()
	for _, work := range works {
		notes, faults := b.runner.Check(work)
		for _, note := range notes {
			b.note(note)
		}
		if faults != nil && (err == nil || !strings.Contains(err.Error(), faults.Error())) { // steps can share a file
			err = errors.Join(err, faults)
		}
	}
	if b.isJob = len(works) > 1; err != nil || b.dryRun {
		return err
	}
	b.results = []stepResult{}
	return start.Run(ctx, func(work *job.Work) error {
		began := time.Now()
		counts, err := b.runner.Run(ctx, work, b.watch(work))
		if b.report(work, counts, time.Since(began), err); err != nil && b.isJob {
			return fmt.Errorf("step %s: %w", work.Name, err)
		}
		return err
	})
}
