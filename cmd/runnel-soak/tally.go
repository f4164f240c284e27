package main

// row has the columns of all the rules. N is a message's number, or the last one in a window.
type row struct {
	N, K                      int
	First, Count, Sum, Before int
}

// result counts messages, but wrong counts rows that are unreadable or hold a wrong value.
type result struct{ lost, repeated, outOfOrder, wrong int }

// tally follows which messages an output has shown.
type tally struct {
	seen     []bool
	distinct int
	// highest is kept for each key if byKey is set, since each key then has files of its own.
	byKey   bool
	highest [keys]int
	faults  result
}

// mostMessages keeps a garbled number from taking all memory.
const mostMessages = 1 << 30

func (t *tally) show(first, last int, isRight bool) {
	isKnown := 0 <= first && first <= last && last < mostMessages
	if !isKnown || !isRight {
		t.faults.wrong++
	}
	for n := first; isKnown && n <= last; n++ {
		for len(t.seen) <= n {
			t.seen = append(t.seen, false)
		}
		if t.seen[n] {
			t.faults.repeated++
			continue
		}
		highest := &t.highest[0]
		if t.byKey {
			highest = &t.highest[n%keys]
		}
		if n < *highest {
			t.faults.outOfOrder++
		}
		t.seen[n], t.distinct, *highest = true, t.distinct+1, max(*highest, n)
	}
}

func (t *tally) plain(r row) { t.show(r.N, r.N, r.K == r.N%keys) }

func (t *tally) window(r row) {
	t.show(r.First, r.N, r.Count == r.N-r.First+1 && r.Sum == (r.First+r.N)*r.Count/2)
}

// countWindow also knows where its windows end.
func (t *tally) countWindow(r row) {
	if t.window(r); r.Count != round {
		t.faults.wrong++
	}
}

// function checks the running total of all numbers, and the number before of the same key.
func (t *tally) function(r row) {
	t.show(r.N, r.N, r.Sum == r.N*(r.N+1)/2 && r.Before == max(r.N-keys, -1))
}

func (t *tally) result(sent int) result {
	r := t.faults
	r.lost = sent
	for n, seen := range t.seen {
		if seen && n < sent {
			r.lost--
		} else if seen {
			r.wrong++
		}
	}
	return r
}
