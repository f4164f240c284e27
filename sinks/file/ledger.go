package file

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"runnel/internal/disk"
	"runnel/internal/props"
	"runnel/sinks"
)

// The ledger is a file of JSON lines: ledgerHeader, and then one entry a line.
// A later entry for a key replaces an earlier one. An entry is added before a
// file is created, first written to or rolled, and at each checkpoint, which then adds a marker.
const (
	ledgerName   = "ledger"
	ledgerHeader = `{"format":"runnel file ledger","version":1}` + "\n"
)

// position orders an action's records, and is the same when they are replayed.
type position struct {
	Batch  uint64 `json:"batch"`
	Record int    `json:"record"`
}

func (p position) after(other position) bool {
	return p.Batch > other.Batch || p.Batch == other.Batch && p.Record > other.Record
}

// entry is the stored state of a series or, without a Key, only a rolled file or a timestamp to remember.
type entry struct {
	// Key is the path that the template gave. Path is the same, unless that could not be used.
	// A Key without a Path ends the series, and leaves the path to others.
	Key  string `json:"key,omitempty"`
	Path string `json:"path,omitempty"`
	// Last is the last record in the series' files.
	Last position    `json:"last,omitzero"`
	File *storedFile `json:"file,omitempty"`
	// Meddled says that the file at Path was ours until another program changed it, so it is never discarded.
	Meddled bool `json:"meddled,omitempty"`
	// Clearing says that someone else's file is about to be moved away from Path.
	Clearing bool `json:"clearing,omitempty"`
	// Durable says that the series' files were synced before the entry was written.
	Durable bool `json:"durable,omitempty"`
	// Checkpoint makes it a marker: all before it is durable once the rule has a checkpoint at this batch or later.
	Checkpoint *uint64 `json:"checkpoint,omitempty"`
}

// storedFile describes a file that the action writes or wrote.
type storedFile struct {
	Name    string   `json:"name,omitempty"`
	Created int64    `json:"created"`
	Layout  string   `json:"layout,omitempty"`
	Columns []string `json:"columns,omitzero"`
	Records uint64   `json:"records,omitempty"`
	// Written counts bytes before compression.
	Written int64 `json:"written,omitempty"`
	// End is where the next record goes, and Length includes the closing bracket after it.
	End    int64 `json:"end,omitempty"`
	Length int64 `json:"length,omitempty"`
	// Tail is the last bytes before End, by which we know the file again.
	Tail []byte `json:"tail,omitempty"`
	// Trailer is what follows End. It is kept because the action may have other properties when the file is mended.
	Trailer []byte `json:"trailer,omitempty"`
	// Packed is where the small compressed frames start, and Frames counts them.
	Packed int64 `json:"packed,omitempty"`
	Frames int64 `json:"frames,omitempty"`
	// Open says that more may have been written since.
	Open bool `json:"open,omitempty"`
	// Shared says that it starts with someone else's records, so retention leaves it alone.
	Shared bool `json:"shared,omitempty"`
	// RolledTo is set, with the time, once the file is finished. It may not have been renamed yet.
	RolledTo string `json:"rolledTo,omitempty"`
	Rolled   int64  `json:"rolled,omitempty"`
}

type ledger struct {
	files      disk.FS
	path, home string
	// size is the length of the whole lines, and lines their number.
	size  int64
	lines int
	// unsettled says that it does not end in a marker of this run, and anchored that its name is known to be durable.
	unsynced, unsettled, anchored bool
}

// readLedger also returns the entries. A line that a crash tore ends the ledger.
func readLedger(env sinks.Env) (l *ledger, entries []entry, err error) {
	l = &ledger{files: env.Files, path: filepath.Join(env.Dir, ledgerName), home: env.Home}
	file, err := os.Open(l.path)
	if errors.Is(err, fs.ErrNotExist) {
		return l, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	l.unsettled = true
	for reader := bufio.NewReader(file); ; l.lines++ {
		line, err := reader.ReadBytes('\n')
		var e entry
		switch {
		case err != nil || json.Unmarshal(line, &e) != nil:
			if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
				return nil, nil, err
			}
			return l, entries, nil
		case l.lines > 0:
			entries = append(entries, e)
		case string(line) != ledgerHeader:
			return nil, nil, fmt.Errorf("%s is in a format that this version of Runnel does not know", l.path)
		}
		l.size += int64(len(line))
	}
}

func (l *ledger) folders() []string { return disk.Folders(filepath.Dir(l.path), l.home) }

// takeUnsynced returns what must be synced to make the ledger durable.
func (l *ledger) takeUnsynced() (paths []string) {
	if !l.unsynced {
		return nil
	}
	if paths = []string{l.path}; !l.anchored {
		paths = append(paths, l.folders()...)
	}
	l.unsynced, l.anchored = false, true
	return paths
}

func encodeEntries(withHeader bool, entries []entry) []byte {
	var text bytes.Buffer
	if withHeader {
		text.WriteString(ledgerHeader)
	}
	for _, e := range entries {
		text.Write(props.JSON(e))
		text.WriteByte('\n')
	}
	return text.Bytes()
}

func (l *ledger) add(entries ...entry) error {
	if len(entries) == 0 {
		return nil
	}
	if l.size == 0 {
		if err := l.files.MkdirAll(filepath.Dir(l.path), disk.PrivateDir); err != nil {
			return err
		}
	}
	text := encodeEntries(l.size == 0, entries)
	err := disk.Change(l.files, l.path, func(file disk.File) error {
		if err := file.Truncate(l.size); err != nil { // what a failed write or a crash left
			return err
		}
		_, err := file.WriteAt(text, l.size)
		return err
	})
	if err == nil {
		l.size, l.lines = l.size+int64(len(text)), l.lines+len(entries)
		l.unsynced, l.unsettled = true, entries[len(entries)-1].Checkpoint == nil
	}
	return err
}

// rewrite replaces the ledger by the entries that still matter.
func (l *ledger) rewrite(entries []entry) error {
	text := encodeEntries(true, entries)
	if err := disk.Replace(l.files, l.path, text); err != nil {
		return err
	}
	l.size, l.lines = int64(len(text)), len(entries)+1
	return nil
}
