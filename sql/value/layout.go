package value

import "math"

// Row is one decoded record, or the reason why it could not be decoded.
type Row struct {
	Slots []Value
	Err   error
}

// Column is a part of a stream's rows that a rule reads. A compiled expression
// reads Slot at run time, so a rule can move between decoders without being compiled again.
type Column struct {
	// Path leads to the part; an empty one is the whole row.
	Path []string
	// Meta says that Path starts at the message's metadata, not its payload.
	Meta bool
	// Opened says that a whole row may come with its members found, since they will be read.
	Opened bool
	// Listed says that it is read as an array, whose elements are then best kept as they are validated.
	Listed bool
	Slot   int
}

// Layout gives each wanted path a slot in a row. The whole row is slot 0.
type Layout struct {
	root  pathNode
	width int
	// openedSlot is 0 unless there is one. Opens has the scan find the members for it, which spares a second scan.
	openedSlot int
	Opens      bool
	shape      shape
	leadsKept  int
}

const nameBuckets = 64

type pathNode struct {
	name     string
	slot     int
	listed   bool
	children []*pathNode
	buckets  *[nameBuckets]*pathNode // children by hashName, chained through sibling
	sibling  *pathNode
}

// hashName is below nameBuckets. It reads just the ends, where device tags mostly differ.
func hashName(name string) uint {
	n := uint(len(name))
	if n == 0 {
		return 0
	}
	return (n*11 + uint(name[0])*5 + uint(name[n-1]) + uint(name[max(n, 2)-2])*10) % nameBuckets
}

func (n *pathNode) child(name string) *pathNode {
	child := n.buckets[hashName(name)%nameBuckets]
	for child != nil && child.name != name {
		child = child.sibling
	}
	return child
}

func (n *pathNode) clearBelow(slots []Value) {
	for _, child := range n.children {
		slots[child.slot] = Value{}
		child.clearBelow(slots)
	}
}

// Slot returns the slot of a path, adding it if it is new.
func (l *Layout) Slot(path []string) int { return l.node(path).slot }

// List has an array at a path come with its elements found.
func (l *Layout) List(path []string) { l.node(path).listed = len(path) > 0 }

func (l *Layout) node(path []string) *pathNode {
	node := &l.root
	for _, name := range path {
		if node.buckets == nil {
			node.buckets = new([nameBuckets]*pathNode)
		}
		child := node.child(name)
		if child == nil {
			l.shape, l.leadsKept = shape{}, 0
			bucket := &node.buckets[hashName(name)]
			child = &pathNode{name: name, slot: l.Spare(), sibling: *bucket}
			*bucket, node.children = child, append(node.children, child)
		}
		node = child
	}
	return node
}

// OpenedSlot returns the slot of the whole row for an Opened column.
func (l *Layout) OpenedSlot() int {
	if l.openedSlot == 0 {
		l.openedSlot = l.Spare()
	}
	return l.openedSlot
}

// Spare adds a slot that the caller fills.
func (l *Layout) Spare() int {
	l.width++
	return l.width
}

// Width returns the number of slots in a row.
func (l *Layout) Width() int { return l.width + 1 }

// ScanJSON validates src and fills the slots, which must be Missing and will borrow src.
func (l *Layout) ScanJSON(src []byte, slots []Value, maxDepth int, arena *Arena) error {
	var s scanner
	return s.finish(l.scan(&s, src, slots, maxDepth, arena))
}

// ScanElement is like ScanJSON for the next element of a valid array, given the array's text from the bracket or comma
// before it. It returns the text after the element, or nil if there was none.
func (l *Layout) ScanElement(array []byte, slots []Value, arena *Arena) (rest []byte) {
	s := reread(array, arena)
	more, i := s.more(0)
	if !more {
		return nil
	}
	return array[i+l.scan(&s, array[i:], slots, math.MaxInt, arena):]
}

func (l *Layout) scan(s *scanner, src []byte, slots []Value, maxDepth int, arena *Arena) (end int) {
	s.src, s.arena, s.slots, s.maxDepth, s.leadsKept = src, arena, slots, maxDepth, &l.leadsKept
	s.opens, s.firstMember = l.Opens && l.openedSlot != 0, len(arena.members)
	slots[0], end = s.value(0, &l.root, &l.shape, true)
	if slots[l.openedSlot] = slots[0]; s.opens && slots[0].Kind() == Object {
		slots[l.openedSlot] = NewObject(s.opened)
	}
	return end
}

// Fill fills the slots, which must be Missing, from a row.
func (l *Layout) Fill(row Value, slots []Value, arena *Arena) {
	l.root.fill(row, slots, arena)
	slots[l.openedSlot] = row
}

func (n *pathNode) fill(v Value, slots []Value, arena *Arena) {
	slots[n.slot] = v
	if n.children == nil || v.Kind() != Object {
		return
	}
	members := v.Members(arena)
	for i := range members {
		if child := n.child(members[i].Name); child != nil {
			child.fill(members[i].Value, slots, arena)
		}
	}
}
