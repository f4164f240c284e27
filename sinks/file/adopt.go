package file

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"time"
	"unicode/utf8"

	"runnel/internal/compress"
	"runnel/internal/disk"
)

// prepare looks at the disk before a series takes its first record, since
// the file that is there decides the columns and how much room is left.
// What fails here is tried again, and reported, when the records are written.
func (k *sink) prepare(s *series) {
	if s.prepared {
		return
	}
	if s.prepared = true; len(s.queue) > 0 || k.verify(s) != nil {
		return
	}
	if s.File == nil && k.RollingNamePattern == patternNone && (k.IfExists == existsAppend || s.Meddled) {
		if info, err := os.Lstat(s.Path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
			if err := k.adopt(s, info.Size()); err != nil {
				k.closeHandle(s)
				k.notice("%s cannot be continued, so it is moved aside: %v", s.Path, err)
			}
		}
	}
	if s.recount(k.config); s.isFull(k.config) {
		k.endFile(s)
	}
}

// adopt makes a file that someone else wrote the series' current one.
func (k *sink) adopt(s *series, length int64) error {
	if err := k.openHandle(s, s.Path, k.paths.roots.Open); err != nil {
		return err
	}
	f := &storedFile{Name: s.Path, Layout: k.layout(), End: length, Length: length, Written: length, Trailer: k.trailer, Shared: true}
	content, err := compress.NewReader(k.Compression, io.NewSectionReader(s.handle, 0, length))
	if err != nil {
		return err
	}
	defer content.Close()
	if k.FileType == typeJSON {
		err = k.adoptArray(s.handle, f, content)
	} else {
		err = k.adoptLines(s.handle, f, content)
	}
	if err != nil {
		return err
	}
	if f.Tail, err = readTail(s.handle, f.End, tailSize); err != nil {
		return err
	}
	k.stamp = k.nextStamp()
	f.Created, f.Packed, s.File, s.Meddled = k.stamp, f.End, f, false
	s.opened, s.byAge = time.Now(), k.byAge.PushBack(s)
	return nil
}

// adoptArray finds the end of the last element, and leaves the file ending in our own trailer.
func (k *sink) adoptArray(file disk.File, f *storedFile, content io.Reader) error {
	if k.Compression != "" {
		return errors.New("a compressed array cannot be extended")
	}
	reader, skipped := bufio.NewReader(content), 0
	if start, _ := reader.Peek(len(byteOrderMark)); string(start) == byteOrderMark {
		skipped, _ = reader.Discard(len(byteOrderMark))
	}
	decoder, notArray := json.NewDecoder(reader), errors.New("it is not one JSON array")
	if opening, _ := decoder.Token(); opening != json.Delim('[') {
		return notArray
	}
	for f.End = 0; decoder.More(); f.Records++ {
		if decoder.Decode(new(json.RawMessage)) != nil {
			return notArray
		}
		f.End = int64(skipped) + decoder.InputOffset()
	}
	closing, _ := decoder.Token()
	if _, err := decoder.Token(); closing != json.Delim(']') || !errors.Is(err, io.EOF) {
		return notArray
	}
	if f.Length = f.End; f.End > 0 {
		if _, err := file.WriteAt(k.trailer, f.End); err != nil {
			return err
		}
		f.Length += int64(len(k.trailer))
	}
	return file.Truncate(f.Length)
}

const byteOrderMark = "\uFEFF"

// adoptLines counts the lines, reads the header, and ends a last line that was left open.
func (k *sink) adoptLines(file disk.File, f *storedFile, content io.Reader) error {
	reader := bufio.NewReaderSize(content, writeSize)
	start, _ := reader.Peek(writeSize)
	firstLine, _, _ := bytes.Cut(start, []byte("\n"))
	if len(firstLine) < writeSize && k.charset == nil && !utf8.Valid(firstLine) {
		return errors.New("it is not UTF-8 text")
	}
	if k.HasHeader {
		f.Columns = k.dialect.ParseHeader(string(start))
		if len(k.Fields) > 0 && !slices.Equal(f.Columns, k.Fields) {
			return errors.New("its header differs from fields")
		}
	}
	var lines lineCounter
	written, err := io.Copy(&lines, reader)
	if err != nil {
		return err
	}
	if written > 0 && lines.last != '\n' && k.isPlainText() {
		ending := compress.Append(k.Compression, nil, []byte("\n"))
		if _, err := file.WriteAt(ending, f.End); err != nil {
			return err
		}
		lines.count, f.End = lines.count+1, f.End+int64(len(ending))
	}
	if f.Records, f.Written, f.Length = lines.count, written, f.End; k.HasHeader && f.Records > 0 {
		f.Records--
	}
	return nil
}

type lineCounter struct {
	count uint64
	last  byte
}

func (c *lineCounter) Write(p []byte) (int, error) {
	if len(p) > 0 {
		c.count, c.last = c.count+uint64(bytes.Count(p, []byte("\n"))), p[len(p)-1]
	}
	return len(p), nil
}
