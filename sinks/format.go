package sinks

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"runnel/internal/codec"
	"runnel/internal/compress"
	"runnel/internal/props"
	"runnel/sql"
)

// FormatForm is a row as a web form. Only actions have it.
const FormatForm = "urlencoded"

// Format holds the properties that every action has.
type Format struct {
	SendSingle    bool     `json:"sendSingle"`
	OmitIfEmpty   bool     `json:"omitIfEmpty"`
	DataTemplate  string   `json:"dataTemplate"`
	DataField     string   `json:"dataField"`
	Fields        []string `json:"fields"`
	ExcludeFields []string `json:"excludeFields"`
	Format        string   `json:"format"`
	Delimiter     string   `json:"delimiter"`
	HasHeader     bool     `json:"hasHeader"`
	Compression   string   `json:"compression"`

	BatchSize      uint32         `json:"batchSize"`
	LingerInterval props.Duration `json:"lingerInterval"`

	// splits is SendSingle for the data, while a path or topic still reads an array.
	splits bool

	_ struct{} `ignore:"concurrency bufferLength runAsync enableCache memoryCacheThreshold maxDiskCache bufferPageSize"`
	_ struct{} `ignore:"resendInterval cleanCacheAtStop resendAlterQueue resendPriority compressionProps"`
	_ struct{} `refuse:"schemaId encryption encProps resendIndicatorField resendDestination resourceId"`
}

// check validates the properties and fills in the defaults.
func (f *Format) check() error {
	if strings.EqualFold(f.Compression, "none") {
		f.Compression = ""
	}
	f.Delimiter = cmp.Or(f.Delimiter, ",")
	if err := codec.CheckDelimiter(f.Delimiter); err != nil {
		return err
	}
	switch {
	case len(f.Fields) > 0 && len(f.ExcludeFields) > 0:
		return errors.New("give fields or excludeFields, not both")
	case len(slices.Compact(slices.Sorted(slices.Values(f.Fields)))) < len(f.Fields):
		return errors.New("fields: a name is given twice")
	case (f.BatchSize > 1 || f.LingerInterval > 0) && !f.SendSingle:
		return errors.New("batchSize and lingerInterval are for network actions; here they need sendSingle, with which they change no result")
	}
	return cmp.Or(
		props.Choose("format", &f.Format, slices.Concat(sql.Formats, []string{FormatForm})...),
		props.Choose("compression", &f.Compression, append([]string{""}, compress.Methods...)...),
	)
}

// Rows returns the format that makes plain JSON of each row of a result, to be shaped by this one later.
func (f *Format) Rows() *Format { return &Format{OmitIfEmpty: f.OmitIfEmpty, splits: true} }

// Selects reports whether only some part of the data is sent.
func (f *Format) Selects() bool {
	return f.DataField != "" || len(f.Fields) > 0 || len(f.ExcludeFields) > 0
}

// FixedTable returns the table that fields asks for, or nil.
func (f *Format) FixedTable() *codec.Table {
	if len(f.Fields) == 0 {
		return nil
	}
	return codec.NewTable(f.Fields, true)
}
