// Package store keeps streams, rules, settings and checkpoints in bbolt.
//
// Every value is its content followed by the CRC-32C of key and content,
// little-endian, since bbolt itself checks only its meta pages. The bucket
// "meta" holds the format's version, the installation's id and the epoch.
// Beside the file lies a copy of the definitions, for when it is damaged (salvage.go).
package store

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"syscall"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"runnel/internal/disk"
)

const (
	fileName      = "runnel.db"
	formatVersion = "1"
	lockTimeout   = 2 * time.Second
)

// Bucket is a kind of thing that is stored.
type Bucket string

// The buckets. The engine says what their values hold.
const (
	Streams     Bucket = "streams"
	Rules       Bucket = "rules"
	ConfKeys    Bucket = "confKeys"
	Connections Bucket = "connections"
	Flows       Bucket = "flows"
	Models      Bucket = "models"
	Assets      Bucket = "assets"
	Checkpoints Bucket = "checkpoints"
	Floors      Bucket = "floors"
	Positions   Bucket = "positions"
	Daemon      Bucket = "daemon"
	meta        Bucket = "meta"
)

var (
	// copied are the buckets that cannot be made again from anything else.
	copied  = []Bucket{meta, Streams, Rules, ConfKeys, Connections, Flows, Models, Assets}
	buckets = append([]Bucket{Checkpoints, Floors, Positions, Daemon}, copied...)
)

// Write sets a key or, if Value is nil, deletes it.
type Write struct {
	Bucket Bucket
	Key    string
	Value  []byte
}

// Footprint is about the bytes that a small write takes among many, since bbolt leaves its pages half full.
func Footprint(w Write) int {
	const elementHeader = 16
	return 2 * (elementHeader + len(w.Key) + len(w.Value) + crc32.Size)
}

// Store is safe for concurrent use.
type Store struct {
	db *bbolt.DB
	// Installation is random, and lasts as long as the store.
	Installation string
	// Epoch counts the times that the store has been opened.
	Epoch uint64
	// Damage says what was wrong with the store when it was opened, and what was done about it.
	Damage string

	copier
}

// Open opens the store in a folder, and creates it if there is none. Failures to keep its copy go to warn.
func Open(dir string, warn func(error)) (*Store, error) {
	path := filepath.Join(dir, fileName)
	s, err := openOrCreate(path)
	if damage, damaged := errors.AsType[damageError](err); damaged {
		var report string
		if report, err = salvage(path, damage); err == nil {
			if s, err = openChecked(path); err == nil {
				s.Damage = report
			}
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	s.copier = copier{path: filepath.Join(dir, copyName), warn: warn}
	s.copySoon()
	return s, nil
}

// OpenTemporary makes a store that will not be opened again, and so is neither synced nor copied.
func OpenTemporary(dir string) (*Store, error) {
	db, err := bbolt.Open(filepath.Join(dir, fileName), disk.PrivateFile, &bbolt.Options{NoSync: true, NoGrowSync: true})
	return &Store{db: db, Installation: rand.Text(), Epoch: 1}, err
}

func openOrCreate(path string) (*Store, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(filepath.Join(filepath.Dir(path), copyName)); err == nil {
			return nil, damageError{fs.ErrNotExist}
		}
		if err := create(path, contents{meta: {"installation": []byte(rand.Text())}}); err != nil {
			return nil, err
		}
	}
	return openChecked(path)
}

// damageError is a fault in the file's content, and not in getting at it.
type damageError struct{ error }

// guard turns the panics and memory faults that a damaged file causes into errors.
func guard(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = damageError{fmt.Errorf("%v", cause)}
		}
	}()
	return work()
}

func openFile(path string, readOnly bool) (s *Store, err error) {
	var file *os.File
	err = guard(func() error {
		db, err := bbolt.Open(path, disk.PrivateFile, &bbolt.Options{Timeout: lockTimeout, ReadOnly: readOnly,
			OpenFile: func(name string, flags int, mode os.FileMode) (_ *os.File, err error) {
				file, err = os.OpenFile(name, flags, mode)
				return file, err
			}})
		s = &Store{db: db}
		return err
	})
	_, fromSystem := errors.AsType[syscall.Errno](err)
	switch {
	case err == nil:
		return s, nil
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, errors.New("it is in use by another Runnel")
	case fromSystem:
		return nil, err
	}
	_ = file.Close() // after a panic it is still open
	return nil, damageError{err}
}

// openChecked reads every value, so that damage shows now and not in the middle of the work.
func openChecked(path string) (*Store, error) {
	s, err := openFile(path, false)
	if err != nil {
		return nil, err
	}
	err = guard(func() error {
		if version, _ := s.Get(meta, "version"); version != nil && string(version) != formatVersion {
			return fmt.Errorf("its format, %q, is one that this version of Runnel does not know", version)
		}
		if _, faults := s.read(buckets, false); len(faults) > 0 {
			return damageError{errors.Join(slices.Collect(maps.Values(faults))...)}
		}
		return s.begin()
	})
	if err != nil {
		return nil, errors.Join(err, s.db.Close())
	}
	return s, nil
}

// create works under another name, because a power cut can leave a new bbolt file unusable.
func create(path string, values contents) error {
	temporary := path + ".new"
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), disk.PrivateDir), os.RemoveAll(temporary)); err != nil {
		return err
	}
	s, err := openFile(temporary, false)
	if err != nil {
		return err
	}
	writes := []Write{{meta, "version", []byte(formatVersion)}, {meta, "epoch", []byte("0")}}
	for bucket, each := range values {
		for key, value := range each {
			writes = append(writes, Write{bucket, key, value})
		}
	}
	if err := errors.Join(s.commit(writes), s.db.Close()); err != nil {
		return err
	}
	return errors.Join(disk.Publish(disk.OS{}, temporary, path), disk.Sync(disk.OS{}, filepath.Dir(filepath.Dir(path))))
}

func (s *Store) begin() error {
	stored, err := s.All(meta)
	if err != nil {
		return err
	}
	if stored["version"] == nil || stored["epoch"] == nil || stored["installation"] == nil {
		return damageError{errors.New("it does not say what it is")}
	}
	if s.Epoch, err = strconv.ParseUint(string(stored["epoch"]), 10, 64); err != nil {
		return err
	}
	s.Installation, s.Epoch = string(stored["installation"]), s.Epoch+1
	return s.commit([]Write{{meta, "epoch", strconv.AppendUint(nil, s.Epoch, 10)}})
}

// Close releases the file.
func (s *Store) Close() error {
	s.copyIfDue()
	return s.db.Close()
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(key, content []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, content)
}

// Commit makes all of the writes durable, or none.
func (s *Store) Commit(writes []Write) error {
	err := s.commit(writes)
	if err == nil && slices.ContainsFunc(writes, func(w Write) bool { return slices.Contains(copied, w.Bucket) }) {
		s.copySoon()
	}
	return err
}

func (s *Store) commit(writes []Write) error {
	if len(writes) == 0 {
		return nil
	}
	return s.db.Update(func(tx *bbolt.Tx) error {
		for _, w := range writes {
			bucket, err := tx.CreateBucketIfNotExists([]byte(w.Bucket))
			if key := []byte(w.Key); err == nil && w.Value == nil {
				err = bucket.Delete(key)
			} else if err == nil {
				err = bucket.Put(key, binary.LittleEndian.AppendUint32(slices.Clip(w.Value), checksum(key, w.Value)))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// content returns a stored value's content, which lasts as long as the transaction.
func content(bucket Bucket, key, stored []byte) ([]byte, error) {
	end := len(stored) - crc32.Size
	if end < 0 || binary.LittleEndian.Uint32(stored[end:]) != checksum(key, stored[:end]) {
		return nil, fmt.Errorf("%s/%s is damaged in the store", bucket, key)
	}
	return stored[:end], nil
}

// Get returns a value, or nil if there is none.
func (s *Store) Get(bucket Bucket, key string) (value []byte, err error) {
	err = s.db.View(func(tx *bbolt.Tx) error {
		if b := tx.Bucket([]byte(bucket)); b != nil && b.Get([]byte(key)) != nil {
			value, err = content(bucket, []byte(key), b.Get([]byte(key)))
			value = slices.Clone(value)
		}
		return err
	})
	return value, err
}

// All returns the values in a bucket.
func (s *Store) All(bucket Bucket) (map[string][]byte, error) {
	values, faults := s.read([]Bucket{bucket}, true)
	return values[bucket], faults[bucket]
}

// WithPrefix returns the values whose keys start with a prefix, by the rest of their keys.
func (s *Store) WithPrefix(bucket Bucket, prefix string) (map[string][]byte, error) {
	values := map[string][]byte{}
	return values, s.db.View(func(tx *bbolt.Tx) error {
		b := tx.Bucket([]byte(bucket))
		if b == nil {
			return nil
		}
		cursor := b.Cursor()
		for key, stored := cursor.Seek([]byte(prefix)); key != nil && bytes.HasPrefix(key, []byte(prefix)); key, stored = cursor.Next() {
			value, err := content(bucket, key, stored)
			if err != nil {
				return err
			}
			values[string(key[len(prefix):])] = slices.Clone(value)
		}
		return nil
	})
}

type contents map[Bucket]map[string][]byte

// read checks some buckets, and returns the intact values if they are wanted, and a fault of each bucket that has any.
func (s *Store) read(wanted []Bucket, keep bool) (values contents, faults map[Bucket]error) {
	values, faults = contents{}, map[Bucket]error{}
	for _, bucket := range wanted {
		values[bucket] = map[string][]byte{}
		visit := func(key, stored []byte) error { //nolint:unparam // bbolt's signature; a fault must not end the walk
			if value, err := content(bucket, key, stored); err != nil {
				faults[bucket] = err
			} else if keep {
				values[bucket][string(key)] = slices.Clone(value)
			}
			return nil
		}
		err := guard(func() error {
			return s.db.View(func(tx *bbolt.Tx) error {
				if b := tx.Bucket([]byte(bucket)); b != nil {
					return b.ForEach(visit)
				}
				return tx.ForEach(func(name []byte, _ *bbolt.Bucket) error {
					if !slices.Contains(buckets, Bucket(name)) {
						return fmt.Errorf("it has %q, which may once have been %s", name, bucket)
					}
					return nil
				})
			})
		})
		if err != nil {
			faults[bucket] = err
		}
	}
	return values, faults
}
