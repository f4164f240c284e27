package assets

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"runnel/internal/health"
	"runnel/internal/journal"
	"runnel/sql/value"
)

// Update sets some properties of an asset at once. It is borrowed for a call.
type Update struct {
	Asset []byte
	// Values are by property. A null one changes nothing.
	Values []value.Member
	// Loose passes over the names that are no property.
	Loose bool
	// Time is in Unix milliseconds. Zero stands for when it is flushed.
	Time int64
}

// Writer gathers the updates of a batch. One goroutine at a time calls it.
type Writer struct {
	// Refused counts the updates that it took, and that could not be made after all.
	Refused health.Failures

	hub *Hub
	// key is empty for one whose batches never come again.
	key string
	// model is set for a task's, which writes to no other.
	model  string
	drafts map[*fleet]*draft
	// filled has the drafts with updates, which are all of the batch seq.
	filled []*draft
	seq    uint64
}

// Setter is an action that sets properties. The engine gives it its writer as soon as it is open.
type Setter interface{ UseWriter(*Writer) }

// draft has the updates for one model. They become a batch only under its mutex, as it may change until then.
type draft struct {
	fleet    *fleet
	updates  []staged
	settings []setting
	// stored has the settings' positions, end to end.
	stored []byte
}

type staged struct {
	asset *instance
	time  int64
	// Its settings are those from first to before end.
	first, end int
}

type setting struct {
	*property
	start, end int
}

// NewWriter returns the writer for one of a rule's actions, whose name must outlast a restart.
func (h *Hub) NewWriter(rule, action string) *Writer {
	return &Writer{hub: h, key: writerPrefix + rule + "/" + action, model: ModelOf(rule), drafts: map[*fleet]*draft{}}
}

// ErrUnwritable says that a good update could not be kept.
var ErrUnwritable = errors.New("cannot take updates")

// Set returns once an update is in the journal.
func (h *Hub) Set(update *Update) error {
	w := &Writer{hub: h, drafts: map[*fleet]*draft{}}
	if err := w.Write(0, update); err != nil {
		return err
	}
	if err := w.Flush(time.Now(), true); err != nil || w.Refused.Count == 0 {
		return err
	}
	return errors.New(w.Refused.Example)
}

// Write takes all of an update, or none.
func (w *Writer) Write(seq uint64, update *Update) error {
	w.hub.mu.RLock()
	defer w.hub.mu.RUnlock()
	a, err := w.find(update.Asset)
	if err != nil {
		return err
	}
	d := w.drafts[a.fleet]
	if d == nil {
		d = &draft{fleet: a.fleet}
		w.drafts[a.fleet] = d
	}
	first, size := len(d.settings), len(d.stored)
	if err := d.stage(update); err != nil {
		d.settings, d.stored = d.settings[:first], d.stored[:size]
		return fmt.Errorf("asset %s: %w", a.id, err)
	}
	if len(d.updates) == 0 {
		w.filled = append(w.filled, d)
	}
	w.seq, d.updates = seq, append(d.updates, staged{a, update.Time, first, len(d.settings)})
	return nil
}

// find takes an asset's id or, from a task, its name.
func (w *Writer) find(name []byte) (*instance, error) {
	if w.model == "" {
		if a := w.hub.assets[string(name)]; a != nil {
			return a, nil
		}
		return nil, fmt.Errorf("there is no asset %q", value.Excerpt(string(name), 128))
	}
	id, _, _ := bytes.Cut(name, []byte(instanceSeparator))
	if a := w.hub.assets[string(id)]; a != nil && a.fleet.model.Name == w.model && bytes.Equal(a.name, name) {
		return a, nil
	}
	return nil, fmt.Errorf("this result is of an asset %q that has been deleted", value.Excerpt(string(id), 128))
}

func (d *draft) stage(update *Update) error {
	first := len(d.settings)
	for _, member := range update.Values {
		p := d.fleet.properties[member.Name]
		if p == nil && !update.Loose {
			return d.fleet.model.noProperty(member.Name)
		} else if p == nil || member.Value.IsNull() {
			continue
		}
		conformed, fits := p.kind.conform(member.Value)
		if !fits {
			return fmt.Errorf("%s has the type %s, and cannot be %v", p.name, p.kind, member.Value)
		}
		start := len(d.stored)
		d.stored = conformed.AppendJSON(append(d.stored, make([]byte, timeSize)...))
		d.settings = append(d.settings, setting{p, start, len(d.stored)})
	}
	if len(d.settings) == first {
		return fmt.Errorf("%v has a value for no property of model %s", value.NewObject(update.Values), d.fleet.model.Name)
	}
	return nil
}

// Flush puts the batch into the journals. After an error it has kept it for those that refused.
// Acknowledged updates come with the promise that they are kept.
func (w *Writer) Flush(now time.Time, acknowledged bool) (err error) {
	flags := journal.Unshaped
	if acknowledged {
		flags |= journal.WithQoS(1)
	}
	w.filled = slices.DeleteFunc(w.filled, func(d *draft) bool {
		if failure := w.deliver(d, now.UnixMilli(), flags); failure != nil {
			err = failure
			return false
		}
		if d.updates, d.settings, d.stored = d.updates[:0], d.settings[:0], d.stored[:0]; cap(d.stored) > 1<<20 {
			delete(w.drafts, d.fleet)
		}
		return true
	})
	return err
}

// Held returns how many updates wait for a Flush.
func (w *Writer) Held() (updates int64) {
	for _, d := range w.filled {
		updates += int64(len(d.updates))
	}
	return updates
}

func (w *Writer) deliver(d *draft, now int64, flags journal.Flags) error {
	f := d.fleet
	f.mu.Lock()
	defer f.mu.Unlock()
	if w.key != "" && f.seen[w.key] >= w.seq {
		return nil
	}
	if w.sift(d); len(d.updates) == 0 {
		return nil
	}
	err := f.fault
	if err == nil {
		err = f.purge()
	}
	if err == nil {
		if d.encode(now, flags); w.key != "" {
			f.batch.SetPosition(w.key, binary.BigEndian.AppendUint64(f.key[:0], w.seq))
		}
		// Only its tasks can make room in a journal, so they must not wait for that.
		err = f.journal.Append(&f.batch, w.model != "")
	}
	if err != nil {
		return fmt.Errorf("model %s %w: %w", f.model.Name, ErrUnwritable, err)
	}
	f.seen[w.key] = w.seq
	for _, u := range d.updates {
		for _, s := range d.settings[u.first:u.end] {
			u.asset.set(s.property, d.stored[s.start:s.end])
		}
	}
	return nil
}

// sift takes out the updates that have lost their asset or property meanwhile, or for which there is no room.
func (w *Writer) sift(d *draft) {
	room := d.fleet.maxSize - d.fleet.size
	tight := int64(len(d.stored)) > room
	d.updates = slices.DeleteFunc(d.updates, func(u staged) bool {
		removed, growth := u.asset.removed, int64(0)
		for _, s := range d.settings[u.first:u.end] {
			if removed = removed || s.removed; tight {
				growth += int64(s.end - s.start - len(u.asset.get(s.property)))
			}
		}
		switch {
		case removed:
			w.Refused.Add(1, fmt.Sprintf("asset %s, or a property of it, has just been deleted", u.asset.id))
		case growth > max(room, 0):
			w.Refused.Add(1, fmt.Sprintf("asset %s: the values of model %s have reached limits.stateSize", u.asset.id, d.fleet.model.Name))
		default:
			room -= max(growth, 0)
			return false
		}
		return true
	})
}

// encode fills the fleet's batch.
func (d *draft) encode(now int64, flags journal.Flags) {
	f := d.fleet
	f.batch.Reset()
	for _, u := range d.updates {
		if u.time == 0 {
			u.time = now
		}
		payload := strconv.AppendInt(append(f.payload[:0], `{"`+TimeColumn+`":`...), u.time, 10)
		for _, s := range d.settings[u.first:u.end] {
			stored := d.stored[s.start:s.end]
			binary.BigEndian.PutUint64(stored, uint64(u.time))
			f.key = u.asset.appendKey(f.key[:0], s.property)
			f.batch.SetPosition(value.BorrowText(f.key).Text(), stored)
			payload = append(append(append(append(payload, `,"`...), s.name...), `":`...), stored[timeSize:]...)
			if s.kind == Double && bytes.IndexByte(stored[timeSize:], '.') < 0 && bytes.IndexByte(stored[timeSize:], 'e') < 0 {
				payload = append(payload, ".0"...) // or a task would divide it as a whole number
			}
		}
		payload = append(payload, '}')
		f.payload = payload
		f.batch.Add(&journal.Message{Topic: u.asset.topic, Payload: f.payload, Flags: flags})
	}
}
