package sinks

import (
	"cmp"
	"errors"
	"slices"

	"runnel/internal/codec"
	"runnel/internal/props"
	"runnel/sql"
)

// FormatForm is a row as a web form. Only actions have it.
const FormatForm = "urlencoded"

// Format holds the properties that every action has.
type Format struct {
	_ struct{} `group:"Results"`

	SendSingle    bool     `json:"sendSingle" doc:"Send each row alone, and not the array of a result's rows."`
	OmitIfEmpty   bool     `json:"omitIfEmpty" doc:"Skip rows without columns."`
	DataTemplate  string   `json:"dataTemplate" syntax:"template" doc:"A Go template over the array, or over each row with sendSingle or if it names a field."`
	DataField     string   `json:"dataField" syntax:"column" doc:"Send only this member of each row."`
	Fields        []string `json:"fields" syntax:"column" doc:"The columns to keep, in order."`
	ExcludeFields []string `json:"excludeFields" syntax:"column" doc:"The columns to leave out."`
	Format        string   `json:"format" choices:"json delimited binary urlencoded" doc:"The encoding; json if none is given. binary is the only column, or self, and urlencoded is each row as a web form."`
	Delimiter     string   `json:"delimiter" default:"," doc:"What is between the columns of delimited. Without fields, they are in alphabetical order."`
	HasHeader     bool     `json:"hasHeader" doc:"Put the names of the columns above delimited rows."`
	Compression   string   `json:"compression" choices:"none gzip zstd zlib flate" doc:"How each message is compressed."`

	BatchSize      uint32         `json:"batchSize" doc:"For a network action: send up to so many rows as one array."`
	LingerInterval props.Duration `json:"lingerInterval" doc:"For a network action: send a batch once its first row is this old. Without it a batch waits until it is full, or the rule stops."`

	// splits is SendSingle for the data, while a path or topic still reads an array.
	splits bool

	_ struct{} `ignore:"concurrency bufferLength runAsync enableCache memoryCacheThreshold maxDiskCache bufferPageSize"`
	_ struct{} `ignore:"resendInterval cleanCacheAtStop resendAlterQueue resendPriority compressionProps"`
	_ struct{} `refuse:"schemaId encryption encProps resendIndicatorField resendDestination resourceId"`
}

// check validates the properties and fills in the defaults.
func (f *Format) check() error {
	if f.Compression == "none" {
		f.Compression = ""
	}
	f.Format, f.Delimiter = cmp.Or(f.Format, sql.FormatJSON), cmp.Or(f.Delimiter, ",")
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
	return nil
}

// Rows returns the format that makes plain JSON of each row of a result, to be shaped by this one later.
func (f *Format) Rows() *Format { return &Format{OmitIfEmpty: f.OmitIfEmpty, splits: true} }

// Split makes an item of each row, unless a dataTemplate reads them together.
func (f *Format) Split() { f.splits = true }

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
