package kettle

import (
	"cmp"
	"math"
	"strconv"
	"strings"
)

// count reads a setting that is a number or a variable, and is 0 if it is unset.
func (s *step) count(setting, written string) int64 {
	written = strings.TrimSpace(s.expand(setting, written))
	n, err := strconv.ParseInt(written, 10, 64)
	if err != nil && written != "" {
		s.faultf("%s: expected a whole number, not %q", setting, written)
	}
	return max(n, 0)
}

// counter is a field that numbers rows or counts them.
func counter(name string) field {
	return field{name: name, kind: integer, length: 10, mask: defaultMasks[integer]}
}

func (s *step) rowGenerator() {
	if s.flag("never_ending") {
		s.endlessRows()
	} else {
		s.limitedRows()
	}
	s.constants(s.literal)
}

func (s *step) endlessRows() {
	s.source("rows", object{"rows": []object{{}}, "interval": max(1, s.count("interval_in_ms", cmp.Or(s.word("interval_in_ms"), "5000")))})
	if name := s.text("row_time_field"); name != "" {
		s.append(newField(name, date), cast("tstamp()", "datetime"))
	}
	if name := s.text("last_time_field"); name != "" {
		s.append(newField(name, date), cast("lag(tstamp())", "datetime"))
	}
}

func (s *step) limitedRows() {
	limit := s.count("limit", s.required("limit"))
	if limit > math.MaxUint32 {
		s.faultf("limit: at most %d rows are supported", uint32(math.MaxUint32))
	}
	if limit == 0 {
		s.source("rows", object{"rows": []object{}})
	} else {
		s.source("rows", object{"rows": []object{{}}, "repeat": limit})
	}
}

func (s *step) constant() {
	s.constants(func(written string, f field) string {
		switch {
		case f.kind == boolean && written != "":
			return strconv.FormatBool(strings.EqualFold(written, "Y") || strings.EqualFold(written, "TRUE"))
		case f.kind == integer || f.kind == bigNumber:
			f = newField(f.name, f.kind)
		}
		f.lenientDate, f.lenientNumber = true, f.kind == number
		return s.literal(written, f)
	})
}

func (s *step) constants(literal func(written string, f field) string) {
	for _, e := range s.all("fields/field") {
		f := s.definition(e)
		if f.blank = f.kind == text && e.flag("set_empty_string"); f.blank {
			s.append(f, `""`)
		} else if f.name != "" {
			s.append(f, literal(e.text("nullif"), f))
		}
	}
}

func (s *step) dataGrid() {
	definitions, lines := s.all("fields/field"), s.all("data/line")
	data := make([]object, len(lines))
	for _, e := range definitions {
		f := s.definition(e)
		f.blank = f.kind == text && e.flag("set_empty_string")
		s.declare(f)
	}
	for i, line := range lines {
		items := line.all("item")
		data[i] = object{}
		for place, f := range s.fields {
			if written := nth(items, place).own(); written != "" && !definitions[place].flag("set_empty_string") {
				s.literal(written, f)
				data[i][f.column()] = written
			}
		}
	}
	s.source("rows", object{"rows": data})
	for _, f := range s.fields {
		if f.blank {
			s.set(f, `""`)
		} else {
			s.set(f, s.parse("parse", f.ref(), f, f.kind))
		}
	}
}
