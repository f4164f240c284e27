package main

import (
	"fmt"
	"io"
)

type finding struct {
	output string
	result
	mayRepeat bool
}

// report prints the findings and gives the verdict.
func report(w io.Writer, sent int, broker offers, findings []finding) error {
	fmt.Fprintf(w, "published %d, each once; the broker sent %d, redelivered %d from up to %d back, and repeated %d as new\n",
		sent, broker.distinct, broker.redelivered, broker.deepest, broker.asNew)
	fmt.Fprintf(w, "%-14s%10s%10s%14s%12s\n", "output", "lost", "repeated", "out of order", "wrong rows")
	var missing, extra bool
	for _, f := range findings {
		fmt.Fprintf(w, "%-14s%10d%10d%14d%12d\n", f.output, f.lost, f.repeated, f.outOfOrder, f.wrong)
		missing = missing || f.lost > 0 || f.outOfOrder > 0
		extra = extra || f.wrong > 0 || f.repeated > 0 && !f.mayRepeat
	}
	switch {
	case missing || extra && broker.asNew == 0:
		return errBroken
	case extra:
		return fmt.Errorf("no verdict on repeats and sums, since the broker repeated %d messages as new", broker.asNew)
	}
	return nil
}
