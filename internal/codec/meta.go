package codec

import (
	"slices"

	"runnel/internal/journal"
	"runnel/sql/value"
)

// metaSlot returns the slot for one of MetaNames or, with an empty path, for all as an object.
func (d *Decoder) metaSlot(path []string) int {
	if d.metaSlots == nil {
		d.metaSlots = make([]int, len(MetaNames)+1)
	}
	index := len(MetaNames)
	if len(path) > 0 {
		index = slices.Index(MetaNames, path[0])
	}
	if d.metaSlots[index] == 0 {
		d.metaSlots[index] = d.layout.Spare()
	}
	return d.metaSlots[index]
}

func (d *Decoder) fillMeta(slots []value.Value) {
	m := &d.messages.Message
	values := [...]value.Value{
		value.BorrowText(m.Topic), value.NewInt(int64(m.Flags.QoS())),
		value.NewInt(int64(m.ID)), value.NewBool(m.Flags&journal.Retained != 0),
	}
	for i, v := range values {
		if slot := d.metaSlots[i]; slot != 0 {
			slots[slot] = v
		}
	}
	if slot := d.metaSlots[len(values)]; slot != 0 {
		members := d.arena.Members(len(values))
		for i, v := range values {
			members = append(members, value.Member{Name: MetaNames[i], Value: v})
		}
		slots[slot] = value.NewObject(members)
	}
}
