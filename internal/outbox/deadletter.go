package outbox

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"time"
	"unicode/utf8"

	"runnel/internal/disk"
	"runnel/internal/props"
	"runnel/sql/value"
)

// Dead letters are JSON lines for people, which Runnel never reads. At half of
// their limit the file is given the second name, in place of the one that had it.
const deadLetterName, olderDeadLetterName = "dead-letters.jsonl", "dead-letters.1.jsonl"

type deadLetter struct {
	Time    time.Time `json:"time"`
	Reason  string    `json:"reason"`
	Address string    `json:"address,omitempty"`
	// The payload is in one of these: as it is if it is JSON, or else as text or in base64.
	Payload json.RawMessage `json:"payload,omitempty"`
	Text    string          `json:"text,omitempty"`
	Bytes   []byte          `json:"base64,omitempty"`
	Cut     bool            `json:"cut,omitempty"`
}

func (b *backlog) deadLetterPath() string { return filepath.Join(b.env.Dir, deadLetterName) }

func (b *backlog) keepDeadLetter(address string, payload []byte, reason error) error {
	path, room := b.deadLetterPath(), b.budget.DeadLetterSize/2
	letter := deadLetter{Time: time.Now(), Reason: reason.Error(), Address: value.Excerpt(address, int(room/4))}
	if letter.Cut = int64(len(payload)) > room/2; letter.Cut {
		payload = payload[:room/2]
	}
	switch {
	case json.Valid(payload):
		letter.Payload = payload
	case utf8.Valid(payload):
		letter.Text = string(payload)
	default:
		letter.Bytes = payload
	}
	line, size := append(props.JSON(letter), '\n'), wholeLines(path)
	if size > 0 && size+int64(len(line)) > room {
		if err := b.env.Files.Rename(path, filepath.Join(b.env.Dir, olderDeadLetterName)); err != nil {
			return err
		}
		size = 0
	}
	return disk.Change(b.env.Files, path, func(file disk.File) error {
		if _, err := file.WriteAt(line, size); err != nil {
			return err
		}
		return file.Truncate(size + int64(len(line)))
	})
}

// wholeLines returns a file's size, less a last line that a crash or a full disk tore.
func wholeLines(path string) int64 {
	file, err := os.Open(path)
	if err != nil {
		return 0
	}
	defer file.Close()
	var last [1]byte
	if info, err := file.Stat(); err == nil {
		if _, err := file.ReadAt(last[:], info.Size()-1); err == nil && last[0] == '\n' {
			return info.Size()
		}
	}
	content, _ := os.ReadFile(path)
	return int64(bytes.LastIndexByte(content, '\n') + 1)
}
