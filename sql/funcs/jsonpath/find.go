// Package jsonpath follows JSON paths, in eKuiper's syntax, directly on values.
package jsonpath

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/PaesslerAG/gval"

	"runnel/sql/value"
)

// path is the steps after a $ or an @.
type path struct {
	steps []step
	many  bool
	// found collects the matches of one search, up to most of them.
	found []value.Value
	most  int
}

type selector uint8

const (
	byKeys      selector = iota // .name, [0] or ["a","b"]
	children                    // .* or [*], and with an operand [? condition]
	descendants                 // ..
	slice                       // [start:end:step]
)

type step struct {
	selector selector
	operands []gval.Evaluable
}

// scope is what $ and @ stand for. Expressions get it as their parameter.
type scope struct {
	root, current value.Value
	arena         *value.Arena
	// budget is the bytes left to open and to find. Steps such as .. and [0,0] multiply both.
	budget int64
}

// partSize is about what an opened element or member takes.
const partSize = 32

var errTooLarge = errors.New("the search would be larger than limits.valueSize")

// Query is a compiled path. One goroutine may use it at a time.
type Query struct {
	*path
	scope scope
}

// Find returns an array of the first matches, up to most of them, if the path can match more
// than once. Otherwise it returns the one match, or Missing. It fails if that takes more bytes than the budget.
func (q *Query) Find(root value.Value, most int, budget int64, arena *value.Arena) (value.Value, error) {
	q.scope = scope{root: root, arena: arena, budget: budget}
	found, spent := q.find(&q.scope, root, most), q.scope.budget < 0
	if q.scope = (scope{}); spent {
		return value.Value{}, errTooLarge
	}
	return found, nil
}

func (p *path) find(s *scope, from value.Value, most int) (result value.Value) {
	current := s.current
	p.found, p.most = p.found[:0], most
	p.follow(s, from, p.steps)
	if s.current = current; p.many {
		result = value.NewArray(append(s.arena.Values(len(p.found)), p.found...))
	} else if len(p.found) > 0 {
		result = p.found[0]
	}
	const mostKept = 1024 // so that one huge payload does not pin memory
	if clear(p.found); cap(p.found) > mostKept {
		p.found = nil
	}
	return result
}

func (p *path) follow(s *scope, v value.Value, steps []step) {
	switch s.budget--; {
	case len(p.found) == p.most || s.budget < 0:
		return
	case len(steps) == 0:
		p.match(s, v)
		return
	case v.Kind() == value.Array:
		v = value.NewArray(v.Elements(s.arena))
		s.budget -= partSize * int64(len(v.Elements(nil)))
	case v.Kind() == value.Object:
		v = v.Opened(s.arena)
		s.budget -= partSize * int64(len(v.Members(nil)))
	default:
		return
	}
	switch first, rest := &steps[0], steps[1:]; first.selector {
	case byKeys:
		for _, key := range first.operands {
			if child, ok := s.child(v, key); ok {
				p.follow(s, child, rest)
			}
		}
	case children:
		p.followChildren(s, v, first.operands, rest)
	case descendants:
		p.follow(s, v, rest)
		p.followChildren(s, v, nil, steps)
	case slice:
		p.followSlice(s, v, first.operands, rest)
	}
}

func (p *path) match(s *scope, v value.Value) {
	if v.Kind() == value.Missing {
		v = value.NewNull()
	}
	p.found = append(p.found, v)
	if s.budget -= partSize; p.many && v.Kind() >= value.Text { // matches share their content, but each is written out
		mark := s.arena.Mark()
		s.budget -= int64(len(s.arena.Text(v.AppendText(s.arena.Buffer())).Text()))
		s.arena.Release(mark)
	}
}

func (p *path) followChildren(s *scope, v value.Value, filter []gval.Evaluable, steps []step) {
	if v.Kind() == value.Array {
		for _, element := range v.Elements(nil) {
			p.followIf(s, element, filter, steps)
		}
		return
	}
	for _, member := range v.Members(nil) {
		p.followIf(s, member.Value, filter, steps)
	}
}

func (p *path) followIf(s *scope, v value.Value, filter []gval.Evaluable, steps []step) {
	if len(filter) > 0 && len(p.found) < p.most && s.budget >= 0 {
		v = v.Opened(s.arena)
		s.current = v
		mark := s.arena.Mark()
		holds, err := filter[0].EvalBool(context.Background(), s)
		if s.arena.Release(mark); err != nil || !holds {
			return
		}
	}
	p.follow(s, v, steps)
}

// followSlice goes backward over the same range if the step is negative.
func (p *path) followSlice(s *scope, v value.Value, operands []gval.Evaluable, steps []step) {
	if v.Kind() != value.Array {
		return
	}
	elements := v.Elements(nil)
	size := len(elements)
	bounds := [...]int{0, size, 1}
	for i, operand := range operands {
		if operand == nil {
			continue
		}
		s.current = v
		n, err := operand.EvalFloat64(context.Background(), s)
		if err != nil {
			return
		}
		if bounds[i] = int(min(max(n, -float64(size)), float64(size))); i < 2 && bounds[i] < 0 {
			bounds[i] += size
		}
	}
	start, end, stride := bounds[0], bounds[1], max(bounds[2], -bounds[2], 1)
	for offset := 0; start >= 0 && offset < min(end, size)-start; offset += stride {
		if bounds[2] < 0 {
			p.follow(s, elements[end-1-offset], steps)
		} else {
			p.follow(s, elements[start+offset], steps)
		}
	}
}

// child returns the element or member of the opened v that a key stands for.
func (s *scope) child(v value.Value, key gval.Evaluable) (value.Value, bool) {
	s.current = v
	computed, err := key(context.Background(), s)
	name, isName := computed.(string)
	index, isIndex := computed.(float64)
	if err != nil || !isName && !isIndex {
		return value.Value{}, false
	}
	if v.Kind() == value.Object {
		if isIndex {
			name = strconv.FormatFloat(index, 'f', -1, 64)
		}
		members := v.Members(nil)
		if i := slices.IndexFunc(members, func(m value.Member) bool { return m.Name == name }); i >= 0 {
			return members[i].Value, true
		}
		return value.Value{}, false
	}
	if isName {
		number, ok := value.ParseNumber(name)
		index, isIndex = number.Float(), ok
	}
	if elements := v.Elements(nil); isIndex && index >= 0 && index < float64(len(elements)) {
		return elements[int(index)], true
	}
	return value.Value{}, false
}
