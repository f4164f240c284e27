package pattern

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An automaton gives up for good past these limits, so that its table takes at most 32 KiB.
const (
	mostInstructions = 1000
	mostClasses      = 128
	mostStates       = 127
)

// automaton is deterministic, and is built as texts need it. It reads a character in one look at a table.
type automaton struct {
	program *syntax.Prog
	// prefix starts every match.
	prefix string
	// bounds has the first character of each class. The program cannot tell apart those of one class.
	bounds []rune
	ascii  [utf8.RuneSelf]uint8
	// looksBack says that the program asks what came before, as ^ and \b do.
	looksBack bool
	// anchored says that it matches only at the start of the text.
	anchored bool

	states []state
	// moves has a row for each state, with a move for each class and last one for the end of the text.
	moves []move
	// starts has the first state after each class, and last at the start of the text. The second is for searching.
	starts [2][]move
}

type state struct {
	// threads are the instructions at which matches in progress are, the preferred first.
	threads []uint32
	// before stands for the character that was read last.
	before rune
	// searches says that a new match may start at each character.
	searches bool
}

// move is where the row of the next state starts, times two, and plus one if a match ends before the character.
type move uint16

const (
	unknown move = 0
	// dead is the state from which nothing matches. The others start past it, since a row has at least two moves.
	dead = 1
)

func (m move) row() int      { return int(m >> 1) }
func (m move) matched() bool { return m&1 != 0 }

// newAutomaton returns nil for a program that is too large. Such an automaton is never sure.
func newAutomaton(program *syntax.Prog, prefix string) *automaton {
	if len(program.Inst) > mostInstructions {
		return nil
	}
	a := &automaton{program: program, prefix: prefix, bounds: []rune{0, '\n', '\n' + 1}}
	a.anchored = program.StartCond()&syntax.EmptyBeginText != 0
	for _, inst := range program.Inst {
		a.addBounds(&inst)
		slices.Sort(a.bounds)
		if a.bounds = slices.Compact(a.bounds); len(a.bounds) >= mostClasses {
			return nil
		}
	}
	a.bounds = slices.Clone(a.bounds)
	for c := range a.ascii {
		a.ascii[c] = uint8(a.classOf(rune(c)))
	}
	a.states, a.moves = make([]state, 1), make([]move, a.width())
	a.starts = [2][]move{make([]move, a.width()), make([]move, a.width())}
	return a
}

func (a *automaton) addBounds(inst *syntax.Inst) {
	switch {
	case inst.Op == syntax.InstEmptyWidth:
		op := syntax.EmptyOp(inst.Arg)
		a.looksBack = a.looksBack || op&^(syntax.EmptyEndLine|syntax.EmptyEndText) != 0
		if op&(syntax.EmptyWordBoundary|syntax.EmptyNoWordBoundary) != 0 {
			a.bounds = append(a.bounds, '0', '9'+1, 'A', 'Z'+1, '_', '_'+1, 'a', 'z'+1)
		}
	case len(inst.Rune) == 1:
		r := inst.Rune[0]
		a.bounds = append(a.bounds, r, r+1)
		for other := unicode.SimpleFold(r); syntax.Flags(inst.Arg)&syntax.FoldCase != 0 && other != r; other = unicode.SimpleFold(other) {
			a.bounds = append(a.bounds, other, other+1)
		}
	default:
		for i, r := range inst.Rune { // pairs of first and last
			a.bounds = append(a.bounds, r+rune(i%2))
		}
	}
}

func (a *automaton) width() int { return len(a.bounds) + 1 }

func (a *automaton) classOf(r rune) int {
	i, found := slices.BinarySearch(a.bounds, r)
	if !found {
		i--
	}
	return i
}

// character returns one of a class, or -1 for the edge of the text.
func (a *automaton) character(class int) rune {
	if class == len(a.bounds) {
		return -1
	}
	return a.bounds[class]
}

// read returns the class and size of the character at i, which may be the end.
func (a *automaton) read(text string, i int) (class, size int) {
	if i == len(text) {
		return len(a.bounds), 1
	} else if text[i] < utf8.RuneSelf {
		return int(a.ascii[text[i]]), 1
	}
	r, size := utf8.DecodeRuneInString(text[i:])
	return a.classOf(r), size
}

// moveTo finds or adds a state. It gives unknown if there is no room.
func (a *automaton) moveTo(threads []uint32, before rune, searches bool) move {
	switch {
	case len(threads) == 0 && !searches:
		return dead << 1
	case !a.looksBack:
		before = ' '
	case syntax.IsWordChar(before):
		before = 'a'
	case before != '\n' && before != -1:
		before = ' '
	}
	i := slices.IndexFunc(a.states, func(s state) bool {
		return s.before == before && s.searches == searches && slices.Equal(s.threads, threads)
	})
	if i < 0 && len(a.states) == mostStates {
		a.program, a.states = nil, nil
		return unknown
	} else if i < 0 {
		i, a.states = len(a.states), append(a.states, state{threads, before, searches})
		a.moves = append(a.moves, make([]move, a.width())...)
	}
	return move(i * a.width() << 1)
}

// learn works out a move.
func (a *automaton) learn(row, class int) move {
	from, r := a.states[row/a.width()], a.character(class)
	holds, seen, matched := syntax.EmptyOpContext(from.before, r), make([]bool, len(a.program.Inst)), false
	var threads []uint32
	var follow func(pc uint32)
	follow = func(pc uint32) {
		if matched || seen[pc] { // a match ends the threads that are less preferred
			return
		}
		seen[pc] = true
		switch inst := &a.program.Inst[pc]; inst.Op {
		case syntax.InstFail:
		case syntax.InstMatch:
			matched = true
		case syntax.InstAlt, syntax.InstAltMatch:
			follow(inst.Out)
			follow(inst.Arg)
		case syntax.InstNop, syntax.InstCapture:
			follow(inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^holds == 0 {
				follow(inst.Out)
			}
		default:
			if r >= 0 && inst.MatchRune(r) {
				threads = append(threads, inst.Out)
			}
		}
	}
	for _, pc := range from.threads {
		follow(pc)
	}
	if from.searches {
		follow(uint32(a.program.Start))
	}
	next := a.moveTo(threads, r, from.searches && !matched && r >= 0 && !a.anchored)
	if next != unknown && matched {
		next++
	}
	a.moves[row+class] = next
	return next
}

// start returns the move to the first state at i.
func (a *automaton) start(text string, i int, searches bool) move {
	class, known := len(a.bounds), a.starts[0]
	if searches {
		known = a.starts[1]
	}
	if i > 0 && a.looksBack {
		class = int(a.ascii[min(text[i-1], utf8.RuneSelf-1)]) // like DEL, what is not ASCII is no word and no line's end
	}
	if known[class] == unknown {
		known[class] = a.moveTo([]uint32{uint32(a.program.Start)}, a.character(class), searches)
	}
	return known[class]
}

// run reads from i on. It returns where the preferred match ends, or -1, and where it stopped reading, or -1 if it gave up.
func (a *automaton) run(text string, i int, searches bool) (end, stop int) {
	end = -1
	for m := a.start(text, i, searches); m.row() != dead; {
		if m == unknown {
			return -1, -1
		}
		row, class, size := m.row(), 0, 1
		if i < len(text) && text[i] < utf8.RuneSelf {
			class = int(a.ascii[text[i]])
		} else {
			class, size = a.read(text, i)
		}
		if m = a.moves[row+class]; m == unknown {
			m = a.learn(row, class)
		}
		if m.matched() {
			if end = i; searches {
				break
			}
		}
		i += size
	}
	return end, i
}

func (a *automaton) works() bool { return a != nil && a.program != nil }

func (a *automaton) matches(text string) (found, sure bool) {
	if !a.works() {
		return false, false
	}
	i := strings.Index(text, a.prefix)
	if i < 0 {
		return false, true
	}
	end, stop := a.run(text, i, true)
	return end >= 0, stop >= 0
}

// find returns the first match that starts at from or later. Its end is -1 if there is none.
func (a *automaton) find(text string, from int, budget *int) (start, end int, sure bool) {
	for start = from; a.works() && *budget >= 0; {
		skipped := a.skip(text, start)
		if skipped < 0 {
			return 0, -1, true
		}
		start += skipped
		end, stop := a.run(text, start, false)
		if *budget -= stop - start; end >= 0 || stop >= 0 && (start == len(text) || a.anchored) {
			return start, end, true
		}
		_, size := a.read(text, start)
		start += size
	}
	return 0, 0, false
}

// skip counts the bytes from i on at which no match can start, as far as is quickly known. It gives -1 for all.
func (a *automaton) skip(text string, i int) (skipped int) {
	if a.prefix != "" {
		return strings.Index(text[i:], a.prefix)
	}
	if first := a.starts[0][len(a.bounds)].row(); !a.looksBack {
		for rest := text[i:]; skipped < len(rest) && rest[skipped] < utf8.RuneSelf && a.moves[first+int(a.ascii[rest[skipped]])] == dead<<1; {
			skipped++
		}
	}
	return skipped
}
