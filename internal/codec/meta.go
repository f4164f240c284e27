package codec

import (
	"slices"

	"runnel/internal/journal"
	"runnel/sql/value"
)

type metaSlot struct {
	name string
	// usual is the name's index in MetaNames, or -1.
	usual, slot int
}

// metaSlot returns the slot for one name or, with an empty path, for all as an object.
func (d *Decoder) metaSlot(path []string) int {
	name := ""
	if len(path) > 0 {
		name = path[0]
	}
	i := slices.IndexFunc(d.metaSlots, func(m metaSlot) bool { return m.name == name })
	if i < 0 {
		i, d.metaSlots = len(d.metaSlots), append(d.metaSlots, metaSlot{name, slices.Index(MetaNames, name), d.layout.Spare()})
	}
	return d.metaSlots[i].slot
}

func (d *Decoder) fillMeta(slots []value.Value) {
	m := &d.messages.Message
	topic, more := m.Meta()
	usual := [...]value.Value{
		value.BorrowText(topic), value.NewInt(int64(m.Flags.QoS())),
		value.NewInt(int64(m.ID)), value.NewBool(m.Flags&journal.Retained != 0),
	}
	var own value.Value
	if more != nil {
		own, _ = value.ParseJSON(more, d.maxDepth, &d.arena) // a source wrote it
	}
	for _, wanted := range d.metaSlots {
		switch {
		case wanted.usual >= 0:
			slots[wanted.slot] = usual[wanted.usual]
		case wanted.name != "":
			slots[wanted.slot] = own.Member(wanted.name, &d.arena)
		case more != nil:
			slots[wanted.slot] = own
		default:
			members := d.arena.Members(len(usual))
			for i, v := range usual {
				members = append(members, value.Member{Name: MetaNames[i], Value: v})
			}
			slots[wanted.slot] = value.NewObject(members)
		}
	}
}
