package kettle

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"runnel/planner/graph"
	"runnel/sql/timeformat"
)

// self is the column that an action in the binary format writes.
const self = "self"

func (s *step) textFileOutput() {
	s.refuse("file/is_command", "file/servlet_output", "file/haspartno")
	ending, known := map[string]string{"": "\r\n", "DOS": "\r\n", "UNIX": "\n", "CR": "\r", "NONE": ""}[s.keyword("format")]
	if !known {
		s.faultf("the format %s is not supported", s.word("format"))
	}
	header, line := s.textLine()
	properties := object{"format": "binary", "lineEnding": ending, "ifExists": "overwrite"}
	if s.flag("file/append") {
		properties["ifExists"] = "append"
	}
	if encoding := s.encoding(); strings.EqualFold(encoding, "UTF-16") {
		s.faultf("the encoding UTF-16 is not supported, only UTF-16LE and UTF-16BE")
	} else if encoding != "" {
		properties["encoding"] = encoding
	}
	if s.flag("header") {
		properties["preamble"] = header + ending
	}
	last := s.setting("endedLine")
	if strings.TrimSpace(last) == "" {
		last = ""
	}
	if s.flag("footer") {
		last = header + ending + last
	}
	if last != "" {
		properties["postamble"] = last
	}
	s.branch(func() {
		place := s.outputPath(properties)
		s.pick("line", append(place, column{self, line}))
		s.node("", graph.Sink, "file", properties)
	})
}

// textLine returns the header, and the expression for a row's line. The formats of listed fields stay with them.
func (s *step) textLine() (header, line string) {
	separator, enclosure, definitions := s.separator(), s.setting("enclosure"), s.all("fields/field")
	for _, e := range definitions {
		s.field("fields", e.text("name")).setFormat(e)
	}
	forces, mends := s.flag("enclosure_forced"), !s.flagOr("enclosure_fix_disabled", true)
	var names, cells []string
	for i, f := range s.listed() {
		e := nth(definitions, i)
		name, cell := cmp.Or(e.text("name"), f.name), s.cell(f, e)
		if forces && f.kind == text || mends && enclosure != "" && (separator != "" && strings.Contains(name, separator) || strings.Contains(name, enclosure)) {
			name = enclosure + name + enclosure
		}
		names, cells = append(names, name), append(cells, cell)
	}
	if cells == nil {
		return "", `""`
	}
	enclosesAll := forces && !s.flag("file/pad")
	if !enclosesAll && !mends {
		enclosure = ""
	}
	return strings.Join(names, separator), call("join_cells", append([]string{quote(separator), quote(enclosure), strconv.FormatBool(enclosesAll)}, cells...)...)
}

func (s *step) cell(f field, e *element) (cell string) {
	if f.kind == untyped && e != nil { // the definition is all that tells its type
		if as := s.kindAt(e, "type"); as != text && (f.mask != "" || as == number) {
			cell = s.convert(f.ref(), newField(f.name, untyped), as)
			f.kind = as
		}
	}
	switch cell = cmp.Or(cell, f.ref()); {
	case s.flag("file/fast_dump") && f.kind == date:
		cell = call("format_date", cell, `"EEE MMM dd HH:mm:ss zzz yyyy"`)
	case s.flag("file/fast_dump"):
		f.length = len("true")
		cell = s.plain(cell, f)
	case f.kind == text && f.length >= 0:
		cell = call("fit", trimmed(cell, e.word("trim_type")), strconv.Itoa(f.length))
	case f.kind == text:
		cell = trimmed(cell, e.word("trim_type"))
	case !f.printsDigits():
		cell = s.print(cell, f)
	}
	if forNull := e.text("nullif"); forNull != "" {
		return when(f.value()+" IS NULL", quote(forNull), cell)
	}
	return cell
}

// outputPath sets the properties that say where rows go, and returns the columns that the path reads.
func (s *step) outputPath(properties object) (columns []column) {
	path, extension := s.pathStamp(), s.setting("file/extention") //nolint:misspell // Kettle spells it so
	if !s.flag("fileNameInField") {
		path = s.pathOf("file/name", s.required("file/name")) + path
	}
	if strings.Contains(path, "{{") || strings.Contains(extension, "{{") { // the action's path is a template
		s.faultf("a file's name with {{ is not supported")
	}
	if s.flag("fileNameInField") {
		path, columns = "/{{.file}}"+path, []column{{"file", s.pathInField()}}
	}
	if s.flag("file/split") {
		path += "_0"
	}
	if lines := s.count("file/splitevery", s.text("file/splitevery")); lines > 0 {
		s.refuse("fileNameInField", "endedLine")
		for _, taken := range []string{"header", "footer"} {
			if s.flag(taken) {
				lines--
			}
		}
		path, columns = path+"_{{.part}}", append(columns, column{"part", cast(fmt.Sprintf("(%s - 1) / %d", rowNumber, max(lines, 1)), "string")})
	}
	if extension != "" {
		path += "." + extension
	}
	switch s.keyword("compression") {
	case "GZIP":
		path, properties["compression"] = path+".gz", "gzip"
	case "", "NONE":
	default:
		s.faultf("the compression %s is not supported", s.word("compression"))
	}
	if properties["path"] = path; columns == nil && !s.flag("file/do_not_open_new_file_init") {
		properties["createEmpty"] = true
	}
	return columns
}

// pathInField fails a row whose path the file action would alter to make it safe.
func (s *step) pathInField() string {
	if !s.onHost {
		s.faultf("the option fileNameInField is for runnel run")
	}
	name := s.field("fileNameField", s.text("fileNameField"))
	given := s.print(name.value(), *name)
	path := s.temporary(when(call("startswith", given, `"/"`), given, call("concat", quote(hostVariables()["user.dir"]+"/"), given)))
	reason := call("concat", quote(`a file's name cannot be empty, have % or \, or have a part that begins with a dot: `), path)
	return when(call("regexp_matches", path, quote(`/\.|[%\\]|/$`)), call("fail", reason), path)
}

func (s *step) pathStamp() string {
	pattern := s.text("file/date_time_format")
	if !s.flag("file/SpecifyFormat") || pattern == "" {
		pattern = textIf(s.flag("file/add_date"), "_yyyyMMdd") + textIf(s.flag("file/add_time"), "_HHmmss")
	}
	format, err := timeformat.CompileJava(pattern)
	if s.check("file/date_time_format", err); err != nil {
		return ""
	}
	return string(format.Append(nil, time.Now()))
}

func textIf(holds bool, then string) string {
	if holds {
		return then
	}
	return ""
}

func (s *step) writeToLog() {
	var parts []string
	if message := s.setting("logmessage"); message != "" {
		parts = append(parts, quote(message))
	}
	for _, f := range s.listed() {
		label := textIf(s.flag("displayHeader"), f.name+" = ")
		if parts != nil {
			label = "\n" + label
		}
		parts = append(parts, quote(label), call("coalesce", s.print(f.ref(), f), `"null"`))
	}
	if s.word("loglevel") == "log_level_nothing" {
		return
	}
	s.branch(func() {
		if s.flag("limitRows") {
			s.limit(max(1, int64(s.number("limitRowsNumber", 0))))
		}
		s.pick("message", []column{{self, call("concat", append(parts, `""`)...)}})
		s.node("", graph.Sink, "log", object{"format": "binary", "sendSingle": true})
	})
}
