package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"runnel/internal/finite"
	"runnel/internal/job"
)

// ending is how a run or one of its steps has ended.
type ending struct {
	Status string `json:"status"`
	Error  string `json:"error,omitempty"`
}

func endingOf(err error) ending {
	switch {
	case err == nil:
		return ending{Status: "done"}
	case errors.Is(err, context.Canceled):
		return ending{Status: "interrupted"}
	}
	return ending{"failed", err.Error()}
}

type stepResult struct {
	Step string `json:"step"`
	ending
	Seconds float64        `json:"seconds"`
	Nodes   []finite.Count `json:"nodes"`
}

// watch returns what shows a step's counts as it goes.
func (b *batch) watch(work *job.Work) func([]finite.Count) {
	var shown []finite.Count
	var due time.Time
	return func(counts []finite.Count) {
		b.mu.Lock()
		defer b.mu.Unlock()
		if !b.shows("rowset") || time.Now().Before(due) {
			b.showProgress(work, counts)
			return
		}
		for i, count := range counts {
			if i >= len(shown) || count != shown[i] {
				b.progress.clear()
				b.note(fmt.Sprintf("%s: %s: in %d, out %d, errors %d, buffered %d", work.Name, count.Name, count.In, count.Out, count.Errors, count.Buffered))
			}
		}
		shown, due = counts, time.Now().Add(time.Second/2)
	}
}

func (b *batch) showProgress(work *job.Work, counts []finite.Count) {
	p := b.progress
	if p.terminal == nil || !b.shows("minimal") {
		return
	}
	passed := map[string]int64{}
	for _, count := range counts {
		passed[count.Kind] += count.Out
	}
	b.running[work] = fmt.Sprintf("%s: %s read, %s written", work.Name, humanize.Comma(passed["source"]), humanize.Comma(passed["sink"]))
	if size := terminalSize(p.terminal); size != nil && !time.Now().Before(p.due) {
		fmt.Fprintf(p.terminal, "\r\x1b[2K%.*s", int(size.Col)-1, oneLine(strings.Join(slices.Sorted(maps.Values(b.running)), "; ")))
		p.showing, p.due = true, time.Now().Add(time.Second/5)
	}
}

// report prints the counts of a step that has ended.
func (b *batch) report(work *job.Work, counts []finite.Count, took time.Duration, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.progress.clear()
	delete(b.running, work)
	result := stepResult{work.Name, endingOf(err), took.Round(time.Millisecond).Seconds(), append([]finite.Count{}, counts...)}
	for _, count := range counts {
		if count.Note != "" && !b.json {
			b.note(count.Note)
		}
	}
	if b.results = append(b.results, result); b.json || !b.shows("minimal") {
		return
	}
	if len(b.results) > 1 {
		fmt.Fprintln(b.out)
	}
	if fmt.Fprintf(b.out, "%s: %s after %.2f s", oneLine(work.Name), result.Status, result.Seconds); b.isJob && result.Error != "" {
		fmt.Fprint(b.out, ": ", oneLine(result.Error)) // the job may go on, and end well
	}
	rows := [][]string{{"STEP", "IN", "OUT", "ERRORS", ""}}
	for _, count := range counts {
		if rows = append(rows, []string{count.Name, fmt.Sprint(count.In), fmt.Sprint(count.Out), fmt.Sprint(count.Errors), count.LastError}); count.LastError != "" {
			rows[0][4] = "LAST ERROR"
		}
	}
	fmt.Fprintln(b.out)
	b.table(rows)
	_ = b.buffer.Flush() // finish reports a failure
}

// conclude prints what is left to say of the whole run, and returns its error.
func (b *batch) conclude(err error) error {
	whole := struct {
		ending
		Steps []stepResult `json:"steps"`
	}{endingOf(err), append([]stepResult{}, b.results...)}
	if b.results == nil {
		whole.Status = map[bool]string{true: "checked", false: "refused"}[err == nil]
	}
	if b.json {
		printJSON(&b.screen, whole)
	} else if whole.Status == "checked" && b.shows("minimal") {
		fmt.Fprintln(b.out, oneLine(b.file), "can be run")
	}
	return err
}

// rowLog prints what the log action is given. All else that an engine logs is in the run's error, if it matters.
type rowLog struct{ *batch }

func (l rowLog) Enabled(context.Context, slog.Level) bool { return true }
func (l rowLog) WithAttrs([]slog.Attr) slog.Handler       { return l }
func (l rowLog) WithGroup(string) slog.Handler            { return l }

func (l rowLog) Handle(_ context.Context, record slog.Record) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for attr := range record.Attrs {
		if attr.Key == "data" {
			l.progress.clear()
			fmt.Fprintln(l.notes, strings.TrimSuffix(attr.Value.String(), "\n"))
		}
	}
	return nil
}
