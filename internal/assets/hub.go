package assets

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"runnel/internal/journal"
	"runnel/internal/props"
	"runnel/sql/value"
)

// A model's positions are, big-endian:
//
//	"v" asset "/" property -> time i64, in Unix milliseconds | the value as JSON
//	"w" writer             -> u64, the last of the writer's batches that the journal has
//	"d" asset              -> u64, how often one of this id has been deleted
const valuePrefix, valueSeparator, writerPrefix, deletionsPrefix = "v", "/", "w", "d"

// InstanceMeta is the metadata that tells an asset's updates from those of deleted ones with its id, so
// that it inherits nothing from them in a task. The first asset of an id has none, and goes by its topic.
const InstanceMeta = "instance"

// instanceSeparator follows the id in the name of an instance.
const instanceSeparator = "#"

const timeSize = 8

// Journal is a model's.
type Journal interface {
	// Append takes a batch and resets it. One that is due is taken even if the journal is full.
	Append(batch *journal.Batch, due bool) error
	Sync() error
	// Positions is called once.
	Positions() (map[string][]byte, error)
}

// Hub has the assets and their values. The zero Hub is ready to use.
type Hub struct {
	// mu comes before any fleet's.
	mu     sync.RWMutex
	fleets map[string]*fleet
	assets map[string]*instance
}

// fleet is a model at work.
type fleet struct {
	// These change under both the hub's mutex and its own.
	model      *Model
	properties map[string]*property

	// mu guards the rest, with the values of its assets.
	mu sync.Mutex
	// journal is nil, and fault says why, until its values have been restored.
	journal Journal
	fault   error
	assets  map[*instance]struct{}
	// seen has the last batch of each writer.
	seen map[string]uint64
	// deletions counts them for each id.
	deletions map[string]uint64
	// slots counts the properties that it has had.
	slots         int
	size, maxSize int64
	batch         journal.Batch
	key, payload  []byte
	// unsaved has the positions that the journal has yet to get, with nil for those that it is to lose.
	unsaved map[string][]byte
}

type property struct {
	name    string
	kind    Type
	slot    int
	removed bool
}

type instance struct {
	id []byte
	// name is what tasks keep its state under, and topic is that of its updates.
	name, topic []byte
	fleet       *fleet
	// values has each slot's position, or nothing.
	values  [][]byte
	removed bool
}

var errNotOpen = errors.New("its journal is not open")

// Change puts in new versions of models and assets, and removes those that are nil. The values of each model can take
// so many bytes. It asks for the journal of each model that has none yet.
func (h *Hub) Change(models map[string]*Model, assets map[string]*Asset, maxSize int64, open func(model string) (Journal, error)) (err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.fleets == nil {
		h.fleets, h.assets = map[string]*fleet{}, map[string]*instance{}
	}
	for name, model := range models {
		if model != nil && h.fleets[name] == nil {
			h.fleets[name] = &fleet{
				fault: errNotOpen, maxSize: maxSize, assets: map[*instance]struct{}{},
				seen: map[string]uint64{}, deletions: map[string]uint64{}, unsaved: map[string][]byte{},
			}
		}
	}
	for _, f := range h.fleets {
		f.mu.Lock()
		defer f.mu.Unlock()
	}
	for id, asset := range assets {
		h.changeAsset(id, asset)
	}
	for name, model := range models {
		if model == nil {
			delete(h.fleets, name)
		} else {
			h.fleets[name].adopt(model)
		}
	}
	for name, f := range h.fleets {
		if f.journal == nil {
			f.fault = h.restore(f, name, open)
		}
		err = errors.Join(err, f.fault, f.purge())
	}
	return err
}

func (h *Hub) changeAsset(id string, asset *Asset) {
	var f *fleet
	if asset != nil {
		f = h.fleets[asset.Model]
	}
	if old := h.assets[id]; old != nil && old.fleet == f {
		return
	} else if old != nil {
		for _, p := range old.fleet.properties {
			old.forget(p)
		}
		old.fleet.countDeletion(id)
		old.removed = true
		delete(old.fleet.assets, old)
		delete(h.assets, id)
	}
	if f != nil {
		h.assets[id] = &instance{id: []byte(id), fleet: f}
		h.assets[id].setName()
		f.assets[h.assets[id]] = struct{}{}
	}
}

func (f *fleet) countDeletion(id string) {
	if f.journal == nil || len(f.model.Tasks) == 0 {
		return // restore will count it, or nothing remembers it
	}
	f.deletions[id]++
	f.unsaved[deletionsPrefix+id] = binary.BigEndian.AppendUint64(nil, f.deletions[id])
}

func (a *instance) setName() {
	a.name, a.topic = a.id, a.id
	if deletions := a.fleet.deletions[string(a.id)]; deletions > 0 {
		a.name = fmt.Appendf(nil, "%s%s%d", a.id, instanceSeparator, deletions)
		a.topic = journal.AppendMeta(slices.Clip(a.id), props.JSON(map[string]string{"topic": string(a.id), InstanceMeta: string(a.name)}))
	}
}

// adopt keeps the values of the properties whose type stays.
func (f *fleet) adopt(model *Model) {
	properties := map[string]*property{}
	for name, p := range f.properties {
		if p.removed = model.Properties[name].Type != p.kind; !p.removed {
			properties[name] = p
			continue
		}
		for a := range f.assets {
			a.forget(p)
		}
	}
	for name, declared := range model.Properties {
		if properties[name] == nil {
			properties[name] = &property{name: name, kind: declared.Type, slot: f.slots}
			f.slots++
		}
	}
	f.model, f.properties = model, properties
}

// restore forgets the values that a crash in the middle of a change has left without a place.
func (h *Hub) restore(f *fleet, name string, open func(model string) (Journal, error)) error {
	opened, err := open(name)
	if err != nil {
		return err
	}
	positions, err := opened.Positions()
	if err != nil {
		return err
	}
	arena, deleted := new(value.Arena), map[string]bool{}
	for key, stored := range positions {
		id, name, _ := strings.Cut(strings.TrimPrefix(key, valuePrefix), valueSeparator)
		switch a, p := h.assets[id], f.properties[name]; {
		case strings.HasPrefix(key, writerPrefix) && len(stored) == 8:
			f.seen[key] = binary.BigEndian.Uint64(stored)
		case strings.HasPrefix(key, deletionsPrefix) && len(stored) == 8:
			f.deletions[key[len(deletionsPrefix):]] = binary.BigEndian.Uint64(stored)
		case a == nil || a.fleet != f:
			f.unsaved[key], deleted[id] = nil, true
		case p != nil && p.holds(stored, arena):
			a.set(p, stored)
		default:
			f.unsaved[key] = nil
		}
		arena.Reset()
	}
	f.journal = opened
	for id := range deleted {
		f.countDeletion(id)
	}
	for a := range f.assets {
		a.setName()
	}
	return nil
}

func (p *property) holds(stored []byte, arena *value.Arena) bool {
	v, err := value.ParseJSON(stored[min(timeSize, len(stored)):], math.MaxInt32, arena)
	_, fits := p.kind.conform(v)
	return err == nil && fits
}

// purge is durable, since a namesake of what has been removed may be stored next.
func (f *fleet) purge() error {
	if len(f.unsaved) == 0 {
		return nil
	}
	f.batch.Reset()
	for key, stored := range f.unsaved {
		f.batch.SetPosition(key, stored)
	}
	if err := f.journal.Append(&f.batch, true); err != nil {
		return err
	}
	f.unsaved = map[string][]byte{}
	return f.journal.Sync()
}

func (a *instance) appendKey(dst []byte, p *property) []byte {
	return append(append(append(append(dst, valuePrefix...), a.id...), valueSeparator...), p.name...)
}

func (a *instance) get(p *property) []byte {
	if p.slot < len(a.values) {
		return a.values[p.slot]
	}
	return nil
}

func (a *instance) set(p *property, stored []byte) {
	const slack = 64
	if p.slot >= len(a.values) {
		a.values = append(a.values, make([][]byte, p.slot+1-len(a.values))...)
	}
	held := a.values[p.slot]
	if a.fleet.size += int64(len(stored) - len(held)); cap(held) > 2*len(stored)+slack {
		held = nil
	}
	a.values[p.slot] = append(held[:0], stored...)
}

func (a *instance) forget(p *property) {
	if len(a.get(p)) > 0 {
		a.set(p, nil)
		a.fleet.unsaved[string(a.appendKey(nil, p))] = nil
	}
}

// Reading is a property of an asset. Its value and time are null until it has been set.
type Reading struct {
	Type  Type            `json:"type"`
	Unit  string          `json:"unit,omitempty"`
	Value json.RawMessage `json:"value"`
	Time  *int64          `json:"time"`
}

// Readings returns all properties of an asset.
func (h *Hub) Readings(id string) map[string]Reading {
	h.mu.RLock()
	defer h.mu.RUnlock()
	readings, a := map[string]Reading{}, h.assets[id]
	if a == nil {
		return readings
	}
	a.fleet.mu.Lock()
	defer a.fleet.mu.Unlock()
	for name, p := range a.fleet.properties {
		reading := Reading{Type: p.kind, Unit: a.fleet.model.Properties[name].Unit}
		if stored := a.get(p); len(stored) > 0 {
			reading.Value, reading.Time = append(reading.Value, stored[timeSize:]...), new(int64(binary.BigEndian.Uint64(stored)))
		}
		readings[name] = reading
	}
	return readings
}

// Count returns how many assets a model has.
func (h *Hub) Count(model string) int {
	h.mu.RLock()
	defer h.mu.RUnlock()
	if f := h.fleets[model]; f != nil {
		return len(f.assets)
	}
	return 0
}
