package kettle

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"runnel/internal/lazy"
	"runnel/internal/props"
	"runnel/internal/suggest"
	"runnel/planner/graph"
)

// stepType is how one type of step is translated.
type stepType struct {
	translate func(*step)
	// reads says that it takes no rows, and single that several copies of it would give another result than one.
	reads, single bool
	// neverRejects says that its errors stop the run, so that an error hop gets no row.
	neverRejects bool
}

func stepTypes() map[string]stepType {
	return map[string]stepType{
		"RowGenerator":   {translate: (*step).rowGenerator, reads: true, single: true},
		"DataGrid":       {translate: (*step).dataGrid, reads: true, single: true},
		"CsvInput":       {translate: (*step).csvInput, reads: true, single: true},
		"TextFileInput":  {translate: (*step).textFileInput, reads: true, single: true},
		"TableInput":     {translate: (*step).tableInput, reads: true, single: true},
		"FilterRows":     {translate: (*step).filterRows, neverRejects: true},
		"SwitchCase":     {translate: (*step).switchCase},
		"Dummy":          {translate: func(*step) {}},
		"Constant":       {translate: (*step).constant},
		"ValueMapper":    {translate: (*step).valueMapper},
		"SelectValues":   {translate: (*step).selectValues},
		"Calculator":     {translate: (*step).calculator, neverRejects: true},
		"SortRows":       {translate: (*step).sortRows, single: true},
		"Unique":         {translate: (*step).unique, single: true},
		"GroupBy":        {translate: func(s *step) { s.groupBy(true) }, single: true},
		"MemoryGroupBy":  {translate: func(s *step) { s.groupBy(false) }, single: true},
		"TextFileOutput": {translate: (*step).textFileOutput, single: true},
		"TableOutput":    {translate: (*step).tableOutput},
		"WriteToLog":     {translate: (*step).writeToLog},
		"Mapping":        {translate: (*step).mapping, single: true},
		"SimpleMapping":  {translate: (*step).mapping, single: true},
		"MappingInput":   {translate: (*step).mappingInput, single: true},
		"MappingOutput":  {translate: func(*step) {}},
	}
}

// transformation is one file's steps. Those of a mapping go into the graph of the file that uses it.
type transformation struct {
	*flow
	// prefix begins the names of its nodes.
	prefix string
	steps  []*step
	byName map[string]*step
	// isMapping says that another step runs it.
	isMapping bool
}

var notInID = lazy.Regexp(`[^\pL\pN_-]+`)

// rule returns the rule for a transformation. It is of no use if there were faults.
func (l *loader) rule(f *file, vars variables) json.RawMessage {
	t := l.transformation(f, vars, newFlow(), "")
	t.translate()
	return props.JSON(struct {
		ID      string       `json:"id"`
		Graph   *graph.Graph `json:"graph"`
		Options object       `json:"options"`
	}{
		ID:    cmp.Or(strings.Trim(notInID().ReplaceAllString(f.name(), "_"), "_"), "transformation"),
		Graph: t.finished(),
		// A null is then written to a table as such, and not left to the column's default.
		Options: object{"sendNilField": true},
	})
}

// transformation reads the steps that run, and their hops.
func (l *loader) transformation(f *file, vars variables, into *flow, prefix string) *transformation {
	t := &transformation{flow: into, prefix: prefix, byName: map[string]*step{}, isMapping: prefix != ""}
	about := func(e *element, title string) *part {
		return &part{element: e, loader: l, file: f, vars: vars, title: title}
	}
	for _, e := range append(f.all("step"), f.all("steps/step")...) {
		name := e.text("name")
		s := &step{part: about(e, fmt.Sprintf("step %q (%s)", name, e.word("type"))), t: t, name: name, sent: map[*step][]rows{}}
		if s.required("name"); t.byName[strings.ToLower(name)] != nil {
			s.faultf("another step has this name")
		}
		s.runs = e.flagOr("GUI/draw", true)
		t.byName[strings.ToLower(name)], t.steps = s, append(t.steps, s)
	}
	for _, e := range slices.Concat(f.all("order/hop"), f.all("hop"), f.all("hops/hop")) {
		t.addHop(about(e, "hop"))
	}
	t.steps = slices.DeleteFunc(t.steps, func(s *step) bool { return !s.runs && len(s.before)+len(s.after) == 0 })
	for _, e := range f.all("step_error_handling/error") {
		from, to := t.step(e.text("source_step")), t.step(e.text("target_step"))
		if from != nil && e.flag("is_enabled") && slices.Contains(from.after, to) {
			from.errors, from.errorsTo = e, to
		}
	}
	whole := about(f.element, "transformation")
	if len(t.steps) == 0 {
		whole.faultf("it has no step that runs")
	}
	if strings.EqualFold(vars["KETTLE_EMPTY_STRING_DIFFERS_FROM_NULL"], "Y") {
		whole.faultf("KETTLE_EMPTY_STRING_DIFFERS_FROM_NULL is not supported")
	}
	return t
}

// step finds one in any letter case. Two names can differ in just their spaces.
func (t *transformation) step(name string) *step {
	name = strings.ToLower(name)
	return cmp.Or(t.byName[name], t.byName[strings.TrimSpace(name)])
}

func (t *transformation) addHop(hop *part) {
	var ends [2]*step
	enabled := hop.flagOr("enabled", true)
	for i, end := range []string{"from", "to"} {
		if ends[i] = t.step(hop.text(end)); ends[i] != nil {
			ends[i].runs = false // unless it has an enabled hop
		} else if enabled {
			hop.faultf("%s: there is no step %q%s", end, hop.word(end), suggest.Hint(hop.word(end), slices.Sorted(maps.Keys(t.byName))))
		}
	}
	from, to := ends[0], ends[1]
	if from == nil || to == nil || !enabled || slices.Contains(from.after, to) {
		return
	}
	from.after, to.before = append(from.after, to), append(to.before, from)
	for way, tag := range []string{"true", "false"} {
		if hop.at(tag) != nil {
			from.marked[way] = append(from.marked[way], to)
		}
	}
}

// translate takes each step after those that feed it.
func (t *transformation) translate() {
	order, waiting := slices.DeleteFunc(slices.Clone(t.steps), func(s *step) bool { return len(s.before) > 0 }), map[*step]int{}
	for i := 0; i < len(order); i++ {
		order[i].translate()
		for _, next := range order[i].after {
			if waiting[next]++; waiting[next] == len(next.before) {
				order = append(order, next)
			}
		}
	}
	for _, s := range t.steps {
		if waiting[s] < len(s.before) {
			s.faultf("its hops go round in a loop, or come from one")
		}
	}
}

// step is one of a transformation. Its rows are those that the translation has got to.
type step struct {
	*part
	rows
	t    *transformation
	name string
	// runs says that it does even without a hop.
	runs          bool
	before, after []*step
	// marked has the steps whose hops a sketch marks as true, and as false.
	marked [2][]*step
	// errors is the error handling, whose rows go to errorsTo.
	errors   *element
	errorsTo *step
	// sent has the rows for each step that follows, and routed says that the step has filled it in itself.
	sent   map[*step][]rows
	routed bool
	// given are the rows that come to a MappingInput from outside.
	given []rows
	// pending are columns that no node computes yet, and named says that some node has the step's name.
	pending []column
	named   bool
}

func (s *step) translate() {
	name := s.word("type")
	kind, known := stepTypes()[name]
	switch isMapping := strings.Contains(name, "Mapping"); {
	case kind.reads && len(s.before) > 0:
		s.faultf("rows that come into an input step are not supported")
	case kind.reads, isMapping && name != "MappingOutput":
	case len(s.before) > 0:
		s.unite(s.received(s.before...))
	case s.file.isSketch() && known:
		s.faultf("no hop leads into it")
		fallthrough
	default:
		s.noRows()
	}
	if known {
		s.checkCopies(kind)
		kind.translate(s)
	} else if s.required("type") != "" {
		s.faultf("this type of step is not supported")
	}
	if s.errorsTo != nil && s.sent[s.errorsTo] == nil && known && !kind.neverRejects {
		s.faultf("an error hop is not supported for this type of step")
	}
	if s.flush(""); !s.named && !s.routed {
		s.operator("", graph.Pass, nil)
	}
	if s.vague = s.vague || s.faulty; !s.routed {
		s.distribute(s.outputs())
	}
}

func (s *step) checkCopies(kind stepType) {
	s.refuse("partitioning/method", "cluster_schema", "custom_distribution")
	if copies := strings.TrimSpace(s.setting("copies")); copies == "" || copies == "1" {
		return
	}
	shares := s.word("type") == "CsvInput" && s.flag("parallel")
	if kind.single && !shares || slices.ContainsFunc(s.before, func(from *step) bool { return !from.flagOr("distribute", true) }) {
		s.faultf("several copies are not supported here, since each would give rows of its own")
	}
}

// received returns what some steps have sent to this one.
func (s *step) received(senders ...*step) (all []rows) {
	for _, from := range senders {
		if from.sent[s] == nil {
			from.sendNothing(s)
		}
		for _, r := range from.sent[s] {
			r.vague = r.vague || from.faulty
			all = append(all, r)
		}
	}
	return all
}

// sendNothing is for a hop that no row takes, since the nodes after it need an edge all the same.
func (s *step) sendNothing(to *step) {
	s.branch(func() {
		s.operator("nothing", "filter", object{"expr": "false"})
		s.send(to)
	})
}

func (s *step) send(to *step) { s.sent[to] = append(s.sent[to], s.fork()) }

// outputs returns the steps that follow, less that of the error hop.
func (s *step) outputs() []*step {
	return slices.DeleteFunc(slices.Clone(s.after), func(to *step) bool { return to == s.errorsTo })
}

// distribute copies the rows to some steps, or deals them out in turn.
func (s *step) distribute(targets []*step) {
	if len(targets) < 2 || !s.flagOr("distribute", true) {
		for _, to := range targets {
			s.send(to)
		}
		return
	}
	turn := s.temporary(fmt.Sprintf("(%s - 1) %% %d", rowNumber, len(targets)))
	var cases []string
	var ways [][]*step
	for i, to := range targets {
		cases, ways = append(cases, fmt.Sprint(turn, " = ", i)), append(ways, []*step{to})
	}
	s.operator("in turn", "switch", object{"cases": cases})
	s.route(ways)
}

// route sends each output of the last node to some steps.
func (s *step) route(ways [][]*step) {
	s.routed = true
	for way, targets := range ways {
		s.branch(func() {
			s.from = []port{{s.from[0].node, way}}
			for _, to := range targets {
				s.send(to)
			}
		})
	}
}

// target returns the step that a setting names, unless its hop is disabled.
func (s *step) target(setting, name string) []*step {
	to := s.t.step(name)
	if name != "" && to == nil {
		s.faultf("%s: there is no step %q", setting, name)
	}
	if slices.Contains(s.after, to) {
		return []*step{to}
	}
	return nil
}
