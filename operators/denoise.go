package operators

import "runnel/sql/expr"

// Denoise sends those rows of each window whose Field has the most frequent value, or the least. A tie goes to the first.
type Denoise struct {
	Step
	Field expr.Eval
	Least bool
	Carry *Carry

	// rows are labelled with the number of their value, by which counts has how many have it.
	rows    queue
	numbers map[string]int
	counts  []int
	key     []byte
}

// Push implements Operator.
func (d *Denoise) Push(env *expr.Env) {
	d.In++
	v := d.Field(env)
	if v.IsNull() {
		return
	}
	d.key = v.AppendKey(d.key[:0], env.Arena)
	number, known := d.numbers[string(d.key)]
	if !known {
		if d.numbers == nil {
			d.numbers = map[string]int{}
		}
		number, d.counts = len(d.counts), append(d.counts, 0)
		d.numbers[string(d.key)] = number
	}
	d.counts[number]++
	d.rows.add(int64(number), d.Carry, env)
}

// End implements Operator.
func (d *Denoise) End(env *expr.Env) {
	best := 0
	for number, count := range d.counts {
		if count != d.counts[best] && count < d.counts[best] == d.Least {
			best = number
		}
	}
	for number, packed := range d.rows.all() {
		if number == int64(best) {
			d.Out++
			d.Carry.replay(packed, env, d.Next)
		}
	}
	if d.rows.clear(); len(d.counts) > mostSpare {
		d.numbers, d.counts = nil, nil
	}
	clear(d.numbers)
	d.counts = d.counts[:0]
	d.Next.End(env)
}
