package store

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"runnel/internal/disk"
	"runnel/sql/value"
)

// The copy is a JSON object of buckets, each an object of keys and values in base64. Its meta has the format's version.
const (
	copyName = "definitions.json"
	// copyDelay makes one write of a run of changes.
	copyDelay = 2 * time.Second
)

type copier struct {
	path string
	warn func(error)
	mu   sync.Mutex
	// timer is set while the copy is behind.
	timer *time.Timer
}

func (s *Store) copySoon() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.timer == nil && s.path != "" {
		s.timer = time.AfterFunc(copyDelay, s.copyIfDue)
	}
}

func (s *Store) copyIfDue() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.timer == nil {
		return
	}
	s.timer.Stop()
	values, faults := s.read(copied, true)
	err := errors.Join(slices.Collect(maps.Values(faults))...)
	if s.timer = nil; err == nil {
		err = disk.Replace(disk.OS{}, s.path, values.json())
	}
	if err != nil {
		s.warn(fmt.Errorf("keeping a copy of the definitions: %w", err))
	}
}

// json is written by hand into a buffer of its size, since the encoder would take five times that.
func (c contents) json() []byte {
	const slack = 32
	size := slack * len(c)
	for _, values := range c {
		for key, content := range values {
			size += len(key) + base64.StdEncoding.EncodedLen(len(content)) + len(`"":"",`)
		}
	}
	text := append(make([]byte, 0, size), '{')
	for _, bucket := range slices.Sorted(maps.Keys(c)) {
		text = append(value.NewText(string(bucket)).AppendJSON(text), ":{"...)
		for _, key := range slices.Sorted(maps.Keys(c[bucket])) {
			text = append(value.NewText(key).AppendJSON(text), `:"`...)
			text = append(base64.StdEncoding.AppendEncode(text, c[bucket][key]), `",`...)
		}
		text = append(bytes.TrimSuffix(text, []byte(",")), "},"...)
	}
	return append(bytes.TrimSuffix(text, []byte(",")), '}')
}

// salvage sets a damaged store aside, and makes another of what is intact in it and, for the rest, of the copy.
func salvage(path string, damage error) (report string, err error) {
	aside := fmt.Sprint(path, ".damaged-", time.Now().Unix())
	report = fmt.Sprintf("the store was damaged (%v), and is kept as %s; all that was intact is in use", damage, aside)
	whole, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		report, err = "the store was missing, and has been made again from "+copyName, nil
	} else if err == nil {
		err = disk.Replace(disk.OS{}, aside, whole)
	}
	if err != nil {
		return "", err
	}
	values, faults := contents{}, map[Bucket]error{}
	if damaged, err := openFile(aside, true); err == nil {
		values, faults = damaged.read(buckets, true)
		_ = damaged.db.Close() // it was only read
	}
	var spare contents
	if text, err := os.ReadFile(filepath.Join(filepath.Dir(path), copyName)); err == nil && json.Unmarshal(text, &spare) != nil {
		spare = nil
	}
	unreadable := len(values[meta]) == 0
	for _, bucket := range copied {
		if faults[bucket] != nil || unreadable || bucket == meta {
			merged := map[string][]byte{}
			maps.Copy(merged, spare[bucket])
			maps.Copy(merged, values[bucket])
			values[bucket] = merged
		}
	}
	if spare == nil {
		report += ", but there was no copy of the other definitions"
	}
	// Batch numbers must never repeat, and the copy can be some starts behind.
	const margin = 1024
	epoch, _ := strconv.ParseUint(string(values[meta]["epoch"]), 10, 64)
	values[meta] = map[string][]byte{
		"epoch":        strconv.AppendUint(nil, epoch+margin, 10),
		"installation": []byte(cmp.Or(string(values[meta]["installation"]), rand.Text())),
	}
	return report, create(path, values)
}
