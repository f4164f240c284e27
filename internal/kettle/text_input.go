package kettle

import (
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"strings"

	"runnel/internal/textfile"
	"runnel/sql"
)

// encoding returns the empty name for UTF-8.
func (s *step) encoding() string {
	name := strings.TrimSpace(s.setting("encoding"))
	if strings.EqualFold(name, "UTF-8") || strings.EqualFold(name, "UTF8") {
		return ""
	}
	name = strings.Replace(name, "8859_", "8859-", 1) // Java's own spelling
	if _, err := textfile.NewReader(nil, name); err != nil {
		s.faultf("%v", err)
	}
	return name
}

// textFields declares the fields of a file, and returns the properties that read it.
func (s *step) textFields(cells object) object {
	columns := []string{}
	for _, e := range s.all("fields/field") {
		f := s.definition(e)
		f.lenientDate = s.flagOr("date_format_lenient", s.word("type") == "TextFileInput")
		s.checkLocale(f, s.word("date_format_locale"))
		columns = append(columns, s.declare(f).column())
	}
	if len(columns) == 0 {
		s.faultf("fields is not set")
	}
	cells["quote"] = s.setting("enclosure")
	properties := object{"fileType": "csv", "follow": false, "columns": columns, "cells": cells}
	if encoding := s.encoding(); encoding != "" {
		properties["encoding"] = encoding
	}
	return properties
}

// separator is the one that Spoon proposes, if the element is left out.
func (s *step) separator() string {
	switch {
	case s.at("separator") != nil:
		return s.setting("separator")
	case s.word("type") == "CsvInput":
		return ","
	}
	return ";"
}

func (s *step) delimiter() string {
	separator := s.separator()
	if separator == "" {
		s.faultf("separator is not set")
	}
	return separator
}

const fileOfRow = "meta(file)"

func (s *step) csvInput() {
	properties := s.textFields(object{"multiline": true, "keepBlank": true})
	properties["delimiter"], properties["hasHeader"] = s.delimiter(), s.flag("header")
	properties["datasource"] = s.pathOf("filename", s.required("filename"))
	s.source("file", properties)
	var tried attempts
	for i, e := range s.all("fields/field")[:len(s.fields)] {
		f := s.fields[i]
		if cell := trimmed(f.ref(), e.word("trim_type")); s.errorsTo != nil && canFail(text, f.kind) {
			s.set(f, s.attempt(&tried, s.temporary(cell), f, f.kind))
		} else {
			s.set(f, s.parse("parse", cell, f, f.kind))
		}
	}
	if name := s.setting("filename_field"); s.flag("include_filename") && name != "" {
		s.append(newField(name, text), fileOfRow)
	}
	if name := s.setting("rownum_field"); name != "" {
		s.append(counter(name), rowNumber)
	}
	if s.errorsTo != nil {
		s.reject(tried.rejection("CSVINPUT001"))
	}
}

func (s *step) textFileInput() {
	s.refuse("accept_filenames", "line_wrapped", "layout_paged", "shortFileFieldName", "pathFieldName", "hiddenFieldName",
		"lastModificationTimeFieldName", "uriNameFieldName", "rootUriNameFieldName", "extensionFieldName", "sizeFieldName")
	isFixed, line := strings.EqualFold(s.word("file/type"), "Fixed"), s.temporaryName()
	cells := object{"escape": s.setting("escapechar"), "keepBlank": !s.flag("noempty")}
	if isFixed || s.at("filters/filter") != nil {
		cells["line"] = line
	}
	properties := s.textFields(cells)
	if isFixed {
		delete(properties, "columns")
	} else {
		properties["delimiter"] = s.delimiter()
	}
	switch s.keyword("file/compression") {
	case "", "NONE", "GZIP":
	case "ZIP":
		properties["decompression"] = "zip"
	default:
		s.faultf("the compression %s is not supported", s.word("file/compression"))
	}
	if s.flag("header") {
		properties["ignoreStartLines"] = s.number("nr_headerlines", 1)
	}
	if s.flag("footer") {
		properties["ignoreEndLines"] = s.number("nr_footerlines", 1)
	}
	s.files(properties)
	s.filterLines(sql.QuoteName(line))
	var tried attempts
	for i, e := range s.all("fields/field")[:len(s.fields)] {
		f := s.fields[i]
		if start := max(e.number("position", 0), 0); isFixed {
			s.set(f, call("substring", sql.QuoteName(line), strconv.Itoa(start), strconv.Itoa(start+max(f.length, 0))))
		}
		s.readCell(f, e, &tried)
	}
	if s.flag("error_ignored") {
		s.ignoreErrors(tried.rejection(""))
	}
	if s.flag("include") {
		s.append(newField(s.required("include_field"), text), fileOfRow)
	}
	if s.flag("rownum") {
		numbering := rowNumber
		if s.flag("rownumByFile") {
			numbering = partitioned(rowNumber, fileOfRow)
		}
		s.append(counter(s.required("rownum_field")), numbering)
	}
	s.limit(s.count("limit", s.text("limit")))
}

// files adds a source for each name. Sources run side by side, so the rows of several are sorted back into turn.
func (s *step) files(common object) {
	names := s.all("file/name")
	if len(names) == 0 || names[0].own() == "" {
		s.faultf("file/name is not set")
	}
	turn := s.temporaryName()
	var all []port
	for i, name := range names {
		properties, given := maps.Clone(common), func(tag string) string { return nth(s.all("file/"+tag), i).own() }
		properties["datasource"] = s.pathOf("file/name", name.own())
		properties["optional"] = !strings.EqualFold(given("file_required"), "Y")
		for tag, property := range map[string]string{"filemask": "namePattern", "exclude_filemask": "excludePattern"} {
			if mask := s.expand(tag, given(tag)); mask != "" {
				properties[property] = s.wholePattern(tag, mask)
			}
		}
		if strings.EqualFold(given("include_subfolders"), "Y") {
			properties["subfolders"] = true
		}
		if s.source("file", properties); len(names) > 1 {
			s.operator("turn", "compute", object{"columns": []column{{turn, strconv.Itoa(i)}}})
		}
		all = append(all, s.from...)
	}
	if s.from = all; len(names) > 1 {
		s.operator("in turn", "orderby", object{"sorts": []object{{"field": sql.QuoteName(turn)}}})
	}
}

// wholePattern makes a regular expression match only all of a text.
func (s *step) wholePattern(setting, pattern string) string {
	_, err := regexp.Compile(pattern)
	s.check(setting, err)
	return "^(?:" + pattern + ")$"
}

// filterLines drops the lines that a filter matches, unless it is a positive one. One that is the last line ends the file.
func (s *step) filterLines(line string) {
	var wanted, tests []string
	for _, e := range s.all("filters/filter") {
		part := e.text("filter_string")
		if encoded, is := strings.CutPrefix(part, "Base64: "); is {
			decoded, err := base64.StdEncoding.DecodeString(encoded)
			s.check("filter_string", err)
			part = string(decoded)
		}
		test := call("indexof", line, quote(part)) + " >= 0"
		if position := e.number("filter_position", -1); position >= 0 {
			test = call("regexp_matches", line, quote(fmt.Sprintf("(?i)^.{%d}%s", position, regexp.QuoteMeta(part))))
		}
		switch {
		case part == "":
		case e.flag("filter_is_last_line"):
			tests = append(tests, partitioned(call("acc_count", when(test, "1", "")), fileOfRow)+" = 0")
		case e.flag("filter_is_positive"):
			wanted = append(wanted, test)
		default:
			tests = append(tests, "NOT ("+test+")")
		}
	}
	if wanted != nil {
		tests = append(tests, "("+strings.Join(wanted, " OR ")+")")
	}
	if tests != nil {
		s.operator("filters", "filter", object{"expr": strings.Join(tests, " AND ")})
	}
}

func (s *step) readCell(f field, e *element, tried *attempts) {
	known, forNull := call("rtrim", f.ref()), strings.ToLower(e.text("nullif"))
	if forNull != strings.ToUpper(forNull) {
		known = call("lower", known)
	}
	isNull := fmt.Sprintf("%s IS NULL OR %s = %s", f.ref(), known, quote(forNull))
	cell := trimmed(when(isNull, s.literal(e.text("ifnull"), newField(f.name, text)), f.ref()), e.word("trim_type"))
	if s.flag("error_ignored") && canFail(text, f.kind) {
		cell = s.attempt(tried, s.temporary(cell), f, f.kind)
	} else {
		cell = s.parse("parse", cell, f, f.kind)
	}
	if s.set(f, cell); e.flag("repeat") {
		s.set(f, call("latest", f.ref()))
	}
}

func (s *step) ignoreErrors(r rejection) {
	s.refuse("skip_bad_files", "bad_line_files_destination_directory", "error_line_files_destination_directory", "line_number_files_destination_directory")
	if s.flag("error_line_skipped") {
		s.operator("bad lines", "filter", object{"expr": "NOT (" + r.test + ")"})
	}
	if name := s.text("error_count_field"); name != "" {
		s.append(counter(name), r.count)
	}
	if name := s.text("error_fields_field"); name != "" {
		s.append(newField(name, text), r.fields)
	}
	if name := s.text("error_text_field"); name != "" {
		s.append(newField(name, text), r.descriptions)
	}
}
