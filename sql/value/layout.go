package value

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
	Slot int
}

// Layout gives each wanted path a slot in a row. The whole row is slot 0.
type Layout struct {
	root  pathNode
	width int
}

const nameBuckets = 64

type pathNode struct {
	name     string
	slot     int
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
func (l *Layout) Slot(path []string) int {
	node := &l.root
	for _, name := range path {
		if node.buckets == nil {
			node.buckets = new([nameBuckets]*pathNode)
		}
		child := node.child(name)
		if child == nil {
			bucket := &node.buckets[hashName(name)]
			child = &pathNode{name: name, slot: l.Spare(), sibling: *bucket}
			*bucket, node.children = child, append(node.children, child)
		}
		node = child
	}
	return node.slot
}

// Spare adds a slot that the caller fills.
func (l *Layout) Spare() int {
	l.width++
	return l.width
}

// Width returns the number of slots in a row.
func (l *Layout) Width() int { return l.width + 1 }

// ScanJSON validates src and fills the slots, which must be Missing and will borrow src.
func (l *Layout) ScanJSON(src []byte, slots []Value, maxDepth int, arena *Arena) (err error) {
	s := scanner{src: src, arena: arena, slots: slots, maxDepth: maxDepth}
	slots[0], err = s.document(&l.root)
	return err
}

// Fill fills the slots, which must be Missing, from a row.
func (l *Layout) Fill(row Value, slots []Value, arena *Arena) { l.root.fill(row, slots, arena) }

func (n *pathNode) fill(v Value, slots []Value, arena *Arena) {
	slots[n.slot] = v
	if n.children == nil || v.Kind() != Object {
		return
	}
	for _, member := range v.Members(arena) {
		if child := n.child(member.Name); child != nil {
			child.fill(member.Value, slots, arena)
		}
	}
}
