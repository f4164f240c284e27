package kafka

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"runnel/internal/kafkaconn"
	"runnel/internal/template"
	"runnel/sinks"
	"runnel/sql/value"
)

// A message's address in the outbox has the parts that are templates, so that
// the others follow an update of the action and stay off the disk. Each is
//
//	+---------+--------------------+--------------------+
//	| role u8 | size uvarint, name | size uvarint, text |
//	+---------+--------------------+--------------------+
//
// where only a header has a name.
type role byte

const roleTopic, roleKey, roleHeader, roleAllHeaders role = 't', 'k', 'h', 'H'

type part struct {
	role role
	name string
	*template.Template
}

// layout is a record apart from its value.
type layout struct {
	// fixed has what is not a template.
	fixed     kgo.Record
	templated []part
	scratch   []byte
}

// printText leaves out a value that the row does not have, and so a record can be without a key.
func printText(dst []byte, v value.Value) []byte {
	if v.IsNull() {
		return dst
	}
	return template.PrintData(dst, v)
}

func newLayout(topic, key string, headers json.RawMessage) (*layout, error) {
	if err := kafkaconn.CheckTopic(template.Sample(topic)); err != nil {
		return nil, fmt.Errorf("topic: %w", err)
	}
	l := new(layout)
	err := errors.Join(
		l.add(roleTopic, "", "topic", topic, sinks.PlacePrinter(func(rune, bool) bool { return false })),
		l.add(roleKey, "", "key", key, printText), l.addHeaders(headers),
	)
	if all := l.template(); err == nil && all != nil && all.ReadsRow && all.ReadsArray {
		err = errors.New("the templates of topic, key and headers must all read a row, or all read the array of rows")
	}
	return l, err
}

func (l *layout) addHeaders(given json.RawMessage) error {
	var text string
	if len(given) == 0 || json.Unmarshal(given, &text) == nil && text == "" {
		return nil
	} else if text != "" {
		given = []byte(text)
	}
	var headers map[string]string
	if json.Unmarshal(given, &headers) != nil {
		if text == template.Sample(text) {
			return errors.New("headers: expected an object of text, or a template that writes one")
		}
		return l.add(roleAllHeaders, "", "headers", text, printText)
	}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		if err := l.add(roleHeader, name, "headers."+name, headers[name], printText); err != nil {
			return err
		}
	}
	return nil
}

func (l *layout) add(r role, name, property, text string, printer template.Printer) error {
	parsed, err := template.Parse(property, text, printer)
	if err != nil {
		return err
	}
	if parsed.Fixed {
		return set(&l.fixed, r, name, []byte(parsed.Prefix))
	}
	l.templated = append(l.templated, part{r, name, parsed})
	return nil
}

// template returns the template of the address, or nil.
func (l *layout) template() *template.Template {
	if len(l.templated) == 0 {
		return nil
	}
	all := make([]*template.Template, len(l.templated))
	for i, p := range l.templated {
		all[i] = p.Template
	}
	return template.Combine(all, func(dst []byte, data value.Value, arena *value.Arena) []byte {
		for _, p := range l.templated {
			l.scratch = sinks.AppendPlace(l.scratch[:0], p.Template, data, arena)
			dst = append(binary.AppendUvarint(append(dst, byte(p.role)), uint64(len(p.name))), p.name...)
			dst = append(binary.AppendUvarint(dst, uint64(len(l.scratch))), l.scratch...)
		}
		return dst
	})
}

// fill makes a record for an address, which it borrows. It reuses the record's list of headers.
func (l *layout) fill(record *kgo.Record, address []byte) (err error) {
	*record = kgo.Record{Key: l.fixed.Key, Headers: append(record.Headers[:0], l.fixed.Headers...), Topic: sinks.MissingName}
	for len(address) > 0 && err == nil {
		r := role(address[0])
		name, rest := cutSized(address[1:])
		text, rest := cutSized(rest)
		address, err = rest, set(record, r, value.BorrowText(name).Text(), text)
	}
	if l.fixed.Topic != "" {
		record.Topic = l.fixed.Topic
	}
	return err
}

func cutSized(data []byte) (field, rest []byte) {
	size, n := binary.Uvarint(data)
	return data[n:][:size], data[n:][size:]
}

func set(record *kgo.Record, r role, name string, text []byte) error {
	switch {
	case r == roleTopic:
		record.Topic = value.BorrowText(text).Text()
	case r == roleHeader:
		record.Headers = append(record.Headers, kgo.RecordHeader{Key: name, Value: text})
	case len(text) == 0:
	case r == roleKey:
		record.Key = text
	default:
		var headers map[string]string
		if json.Unmarshal(text, &headers) != nil {
			return errors.New("headers: the template did not write a JSON object of text")
		}
		for _, name := range slices.Sorted(maps.Keys(headers)) {
			record.Headers = append(record.Headers, kgo.RecordHeader{Key: name, Value: []byte(headers[name])})
		}
	}
	return nil
}
