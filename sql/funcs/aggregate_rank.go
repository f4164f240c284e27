package funcs

import "runnel/sql/value"

var rankAggregates = []Func{
	{
		Name: "first_value", Params: []Param{anyX, {Name: "skipNulls", Type: Boolean, Literal: true}},
		Doc: "The value in the first row.", Example: "first_value(v, true)", Gives: "4",
		Aggregate: func(literals []value.Value) (*Aggregator, error) {
			first := *First
			first.TakesNulls = !literals[1].Bool()
			return &first, nil
		},
	},
	{
		Name: "percentile_exc", Params: percentileParams,
		Doc:     "Interpolates at position p(n + 1) of the sorted values, counted from 1 and kept within them.",
		Example: "percentile_exc(v, 0.25)", Gives: "1.75",
		Aggregate: percentileAt(func(r ranking, p float64) (value.Value, error) {
			n := float64(len(r.numbers))
			return interpolate(r, (min(max(p*(n+1), 1), n)-1)/max(n-1, 1))
		}),
	},
}
