package operators

import (
	"slices"
	"time"

	"runnel/internal/persist"
)

// Section is a part of a rule's state that can outlast a change to the other parts.
//
// Saved state is the chain's clock and pending delay, and then a list of sections: each a key, and sized bytes.
type Section struct {
	Persist func(*persist.Codec)
	// Key sums up what its bytes mean. A section is restored only from one with the same key.
	Key int64
	// Timed says that it holds rows that Finish would send.
	Timed bool
}

type savedSection struct {
	key     int64
	content []byte
}

func (c *Chain) persist(codec *persist.Codec, sections *[]savedSection) {
	delay := int64(c.env.Delay)
	codec.Int(&c.clock, &delay)
	c.env.Delay = time.Duration(delay)
	persist.List(codec, sections, func(s *savedSection) {
		codec.Int(&s.key)
		codec.Bytes(&s.content)
	})
}

// Save returns the state, or nil if the chain keeps none.
func (c *Chain) Save() []byte {
	if len(c.States) == 0 {
		return nil
	}
	sections := make([]savedSection, len(c.States))
	for i, state := range c.States {
		sections[i] = savedSection{state.Key, persist.Save(state.Persist)}
	}
	return persist.Save(func(codec *persist.Codec) { c.persist(codec, &sections) })
}

// Restore gives a new chain those parts of a saved state that mean the same to it. After an error it must not be used.
func (c *Chain) Restore(saved []byte) error {
	var sections []savedSection
	err := persist.Restore(saved, func(codec *persist.Codec) { c.persist(codec, &sections) })
	for _, state := range c.States {
		if i := slices.IndexFunc(sections, func(s savedSection) bool { return s.key == state.Key }); i >= 0 && err == nil {
			err = persist.Restore(sections[i].content, state.Persist)
		}
	}
	return err
}

// Inherits reports whether a chain can take over all the rows that another would send at Finish.
func (c *Chain) Inherits(from *Chain) bool {
	return !slices.ContainsFunc(from.States, func(old *Section) bool {
		return old.Timed && !slices.ContainsFunc(c.States, func(own *Section) bool { return own.Key == old.Key })
	})
}
