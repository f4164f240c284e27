package value

// One layout remembers up to mostLeads, of up to longestLead bytes: about half a megabyte, for a payload of 50 KB or more.
const mostLeads, longestLead = 4096, 100

// shape remembers how the last object at some place in a stream's payloads was written, since the next is nearly
// always written alike. Comparing two words then does for scanning a name, validating it and looking it up.
type shape struct {
	first *lead
	// elements is for the objects in an array, in the place of one that has wanted members.
	elements *shape
	// wanted is what the leads' children are of.
	wanted *pathNode
	// distinct counts the first leads that are known to differ in their names.
	distinct int
	// missed says that the last object had something to learn, and misses counts such objects in a row.
	missed bool
	misses uint
}

// lead is the text between two values of an object, such as `, "temp": `.
type lead struct {
	// head and tail are its first and last 8 bytes, under mask if it is shorter.
	head, tail, mask uint64
	size, tailStart  int
	next             *lead
	// passable says that it has no middle and is not rough, and had a number that nobody wants.
	passable                   bool
	nameStart, nameSize, rough int
	child                      *pathNode
	// inner is the shape of its value, or of the objects in that.
	inner  *shape
	middle []byte
}

func (l *lead) endsAreAt(src []byte, i int) bool {
	return len(src)-i >= l.tailStart+8 && ((wordAt(src, i)^l.head)|(wordAt(src, i+l.tailStart)^l.tail))&l.mask == 0
}

func (l *lead) middleIsAt(src []byte, i int) bool {
	return l.size <= 16 || string(src[i+8:i+l.tailStart]) == string(l.middle)
}

// learn takes a lead of some size from the start of text, in which the value starts with c.
func (l *lead) learn(text []byte, size int, c byte) {
	if size > longestLead || len(text) < 8 {
		return
	}
	l.size, l.tailStart, l.mask = size, max(size, 8)-8, 1<<(8*size)-1
	if l.head, l.tail = wordAt(text, 0), wordAt(text, l.tailStart); size > 16 {
		l.middle = append(l.middle[:0], text[8:l.tailStart]...)
	}
	if l.passable = size <= 16 && l.rough == 0 && l.child == nil && c-'0' <= 9; l.inner == nil && (c == '{' || c == '[') {
		l.inner = new(shape)
	}
}

// forget leaves a lead that is at no place, since no bit is both 0 and 1.
func (l *lead) forget() { l.head, l.tail, l.mask, l.tailStart = 0, 1, 1, 0 }

// readyFor returns the link to the first lead. While names keep changing their order it is mostly nil, since learning does not pay.
func (known *shape) readyFor(wanted *pathNode) **lead {
	const patience, period = 4, 64
	switch {
	case known == nil:
		return nil
	case known.wanted != wanted:
		known.reset(wanted)
	case !known.missed:
		known.misses = 0
	default:
		if known.misses++; known.misses%period > patience {
			return nil
		}
	}
	known.missed = false
	return &known.first
}

func (known *shape) ofElements(wanted *pathNode) *shape {
	if known == nil || wanted == nil {
		return known
	}
	if known.elements == nil {
		known.elements = new(shape)
	}
	return known.elements
}

func (known *shape) reset(wanted *pathNode) {
	for l := known.first; l != nil; l = l.next {
		l.forget()
	}
	known.wanted = wanted
}

// replace returns the lead at a link for learning anew, or nil if there is no room for one.
func (known *shape) replace(link **lead, leadsKept *int) *lead {
	if link == nil || *link == nil && *leadsKept >= mostLeads {
		return nil
	}
	if *link == nil {
		*link = new(lead)
		*leadsKept++
	}
	known.missed, known.distinct = true, 0
	(*link).forget()
	return *link
}
