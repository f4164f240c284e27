// Package codec turns payloads into rows, and rows into delimited text.
package codec

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"iter"
	"strconv"

	"runnel/internal/journal"
	"runnel/sql"
	"runnel/sql/value"
)

// So much is decoded before the rules get it: little enough to stay in the cache.
const chunkSlots, chunkBytes = 1024, 64 << 10

// BinaryColumn is the column of a binary stream that declares none.
const BinaryColumn = "self"

// MetaNames are the metadata that every message has.
var MetaNames = []string{"topic", "qos", "messageId", "retained"}

// ErrTooLarge is the failure of a payload past the limit.
var ErrTooLarge = errors.New("the payload is larger than limits.payloadSize")

var byteOrderMark = []byte("\uFEFF")

// ColumnNames returns the columns that a stream's rows can have, or nil if they can have any.
func ColumnNames(stream *sql.Stream) []string {
	var names []string
	for _, column := range stream.Columns {
		names = append(names, column.Name)
	}
	if names == nil && stream.Format() == sql.FormatBinary {
		return []string{BinaryColumn}
	}
	return names
}

// PayloadError is a payload, or a row in it, that did not decode.
type PayloadError struct {
	Topic, Excerpt string
	Err            error
}

func (e *PayloadError) Error() string {
	if e.Topic == "" && e.Excerpt == "" {
		return e.Err.Error()
	}
	return fmt.Sprintf("%v; the payload on %s is %s", e.Err, e.Topic, strconv.Quote(e.Excerpt))
}

func (e *PayloadError) Unwrap() error { return e.Err }

// Decoder decodes a stream's payloads once for any number of rules.
type Decoder struct {
	schema   schema
	dialect  Dialect
	maxDepth int
	decode   func(payload []byte)

	layout value.Layout
	// scanning is that layout or, where rows must first be held to declared columns, one that only opens them into whole.
	scanning *value.Layout
	whole    [2]value.Value
	// metaSlots has the slot of each wanted name of metadata. The empty name is all of them together.
	metaSlots []metaSlot

	arena    value.Arena
	slots    []value.Value
	rows     []value.Row
	messages journal.Messages
	emit     func([]value.Row)
	// cells is the line being split, and cellNames are col0, col1 and so on.
	cells     []value.Value
	cellNames []string
}

// NewDecoder returns a decoder for the given columns, and sets their slots.
// It passes rows to emit, which borrows them until it returns.
func NewDecoder(stream *sql.Stream, columns iter.Seq[*value.Column], maxDepth int, emit func([]value.Row)) *Decoder {
	d := &Decoder{schema: newSchema(stream), dialect: Dialect{Delimiter: cmp.Or(stream.Options.Delimiter, ",")}, maxDepth: maxDepth, emit: emit}
	for column := range columns {
		d.Want(column)
	}
	if d.scanning = &d.layout; d.schema.columns != nil {
		d.scanning = &value.Layout{Opens: true}
		d.scanning.OpenedSlot()
	}
	d.decode = map[string]func([]byte){
		sql.FormatJSON: d.decodeJSON, sql.FormatDelimited: d.decodeDelimited, sql.FormatBinary: d.decodeBinary,
	}[stream.Format()]
	return d
}

// Want adds a column, between two batches, and sets its slot.
func (d *Decoder) Want(column *value.Column) {
	switch {
	case column.Meta:
		column.Slot = d.metaSlot(column.Path)
	case column.Opened:
		column.Slot = d.layout.OpenedSlot()
	default:
		if column.Slot = d.layout.Slot(column.Path); column.Listed {
			d.layout.List(column.Path)
		}
	}
}

// OpenRows says whether to find all members of each row at once, for the Opened columns. That pays if many rows are read whole.
func (d *Decoder) OpenRows(opens bool) { d.layout.Opens = opens }

// DecodeTo is Decode with another emit.
func (d *Decoder) DecodeTo(batch *journal.Batch, emit func([]value.Row)) {
	d.emit, emit = emit, d.emit
	d.Decode(batch)
	d.emit = emit
}

// Decode emits the rows of a batch, in order, a chunk at a time.
func (d *Decoder) Decode(batch *journal.Batch) {
	for d.messages = batch.Messages(); d.messages.Next(); {
		switch flags := d.messages.Flags; {
		case flags&(journal.Oversize|journal.Unshaped|journal.Unreadable) == 0:
			d.decode(d.messages.Payload)
		case flags&journal.Oversize != 0:
			d.addFailure(ErrTooLarge)
		case flags&journal.Unreadable != 0:
			d.rows = append(d.rows, value.Row{Err: &PayloadError{Err: errors.New(string(d.messages.Payload))}})
		default:
			d.decodeJSON(d.messages.Payload)
		}
		d.flushIfFull()
	}
	d.flush()
	d.arena.Shrink()
}

func (d *Decoder) flushIfFull() {
	if max(len(d.slots), len(d.rows)) >= chunkSlots || d.arena.Size() >= chunkBytes {
		d.flush()
	}
}

func (d *Decoder) flush() {
	if len(d.rows) > 0 {
		d.emit(d.rows)
	}
	clear(d.slots)
	d.rows, d.slots = d.rows[:0], d.slots[:0]
	d.arena.Reset()
}

// newSlots returns the slots for one more row, all Missing.
func (d *Decoder) newSlots() []value.Value {
	start := len(d.slots)
	end := start + d.layout.Width()
	if end > cap(d.slots) {
		// The rows before keep the old slab.
		d.slots, start, end = make([]value.Value, 0, 2*end), 0, end-start
	}
	d.slots = d.slots[:end]
	return d.slots[start:end]
}

func (d *Decoder) addRow(slots []value.Value) {
	if d.metaSlots != nil {
		d.fillMeta(slots)
	}
	d.rows = append(d.rows, value.Row{Slots: slots})
}

func (d *Decoder) addFailure(err error) {
	const excerptSize = 200
	excerpt := d.messages.Payload[:min(len(d.messages.Payload), excerptSize)]
	topic, _ := d.messages.Meta()
	d.rows = append(d.rows, value.Row{Err: &PayloadError{Topic: string(topic), Excerpt: string(excerpt), Err: err}})
}

// addObject adds a row that has been built whole, after holding it to the declared columns.
func (d *Decoder) addObject(object value.Value, fromText bool) {
	object, err := d.schema.conform(object, fromText, &d.arena)
	if err != nil {
		d.addFailure(err)
		return
	}
	slots := d.newSlots()
	d.layout.Fill(object, slots, &d.arena)
	d.addRow(slots)
}

func (d *Decoder) decodeJSON(payload []byte) {
	if len(payload) > 0 && payload[0] == byteOrderMark[0] {
		payload = bytes.TrimPrefix(payload, byteOrderMark)
	}
	slots := d.slotsToScan()
	switch err := d.scanning.ScanJSON(payload, slots, d.maxDepth, &d.arena); {
	case err != nil:
		d.addFailure(err)
	case slots[0].Kind() == value.Object:
		d.addScanned(slots)
	case slots[0].Kind() == value.Array:
		d.decodeElements(slots[0].Source())
	default:
		d.addFailure(errors.New(`expected an object or an array; a bare value needs FORMAT="binary"`))
	}
}

func (d *Decoder) decodeElements(array []byte) {
	for ; ; d.flushIfFull() {
		slots := d.slotsToScan()
		switch array = d.scanning.ScanElement(array, slots, &d.arena); {
		case array == nil:
			return
		case slots[0].Kind() == value.Object:
			d.addScanned(slots)
		default:
			d.addFailure(fmt.Errorf("expected an object in the array, not %v", slots[0]))
		}
	}
}

func (d *Decoder) slotsToScan() []value.Value {
	if d.schema.columns == nil {
		return d.newSlots()
	}
	return d.whole[:]
}

func (d *Decoder) addScanned(slots []value.Value) {
	if d.schema.columns == nil {
		d.addRow(slots)
	} else {
		d.addObject(slots[d.scanning.OpenedSlot()], false)
	}
}

func (d *Decoder) decodeBinary(payload []byte) {
	member := value.Member{Name: BinaryColumn, Value: value.NewBytes(payload)}
	if columns := d.schema.columns; columns != nil {
		if member.Name = columns[0].Name; columns[0].Type.Kind == value.Text {
			member.Value = value.BorrowText(payload)
		}
	}
	d.addObject(value.NewObject(append(d.arena.Members(1), member)), false)
}
