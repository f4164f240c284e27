// Package store keeps streams, rules, settings and checkpoints in bbolt.
//
// Every value is its content followed by the CRC-32C of key and content,
// little-endian, since bbolt itself checks only its meta pages. The bucket
// "meta" holds the format's version, the installation's id and the epoch.
package store

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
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
	Checkpoints Bucket = "checkpoints"
	Floors      Bucket = "floors"
	meta        Bucket = "meta"
)

// Write sets a key or, if Value is nil, deletes it.
type Write struct {
	Bucket Bucket
	Key    string
	Value  []byte
}

// Store is safe for concurrent use.
type Store struct {
	db *bbolt.DB
	// Installation is random, and lasts as long as the store.
	Installation string
	// Epoch counts the times that the store has been opened.
	Epoch uint64
}

// Open opens the store in a folder, and creates it if there is none.
func Open(dir string) (*Store, error) {
	path := filepath.Join(dir, fileName)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := create(path); err != nil {
			return nil, err
		}
	}
	s, err := openFile(path)
	if err != nil {
		return nil, err
	}
	if err := s.begin(); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), s.Close())
	}
	return s, nil
}

func openFile(path string) (*Store, error) {
	db, err := bbolt.Open(path, disk.PrivateFile, &bbolt.Options{Timeout: lockTimeout})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, fmt.Errorf("%s is in use by another Runnel", path)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &Store{db: db}, nil
}

// create works under another name, because a power cut can leave a new bbolt file unusable.
func create(path string) error {
	temporary := path + ".new"
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), disk.PrivateDir), os.RemoveAll(temporary)); err != nil {
		return err
	}
	s, err := openFile(temporary)
	if err != nil {
		return err
	}
	err = s.Commit([]Write{{meta, "version", []byte(formatVersion)}, {meta, "installation", []byte(rand.Text())}, {meta, "epoch", []byte("0")}})
	if err := errors.Join(err, s.Close()); err != nil {
		return err
	}
	return disk.Publish(temporary, path)
}

func (s *Store) begin() error {
	stored, err := s.All(meta)
	if err != nil {
		return err
	}
	if version := string(stored["version"]); version != formatVersion {
		return fmt.Errorf("its format, %q, is one that this version of Runnel does not know", version)
	}
	if s.Epoch, err = strconv.ParseUint(string(stored["epoch"]), 10, 64); err != nil {
		return err
	}
	s.Installation, s.Epoch = string(stored["installation"]), s.Epoch+1
	return s.Commit([]Write{{meta, "epoch", strconv.AppendUint(nil, s.Epoch, 10)}})
}

// Close releases the file.
func (s *Store) Close() error { return s.db.Close() }

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(key, content []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, content)
}

// Commit makes all of the writes durable, or none.
func (s *Store) Commit(writes []Write) error {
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

// content returns a copy of a stored value's content.
func content(bucket Bucket, key, stored []byte) ([]byte, error) {
	end := len(stored) - crc32.Size
	if end < 0 || binary.LittleEndian.Uint32(stored[end:]) != checksum(key, stored[:end]) {
		return nil, fmt.Errorf("%s/%s is damaged in the store", bucket, key)
	}
	return slices.Clone(stored[:end]), nil
}

// Get returns a value, or nil if there is none.
func (s *Store) Get(bucket Bucket, key string) (value []byte, err error) {
	err = s.db.View(func(tx *bbolt.Tx) error {
		if b := tx.Bucket([]byte(bucket)); b != nil && b.Get([]byte(key)) != nil {
			value, err = content(bucket, []byte(key), b.Get([]byte(key)))
		}
		return err
	})
	return value, err
}

// All returns the values in a bucket.
func (s *Store) All(bucket Bucket) (map[string][]byte, error) {
	values := map[string][]byte{}
	err := s.db.View(func(tx *bbolt.Tx) error {
		b := tx.Bucket([]byte(bucket))
		if b == nil {
			return nil
		}
		return b.ForEach(func(key, stored []byte) (err error) {
			values[string(key)], err = content(bucket, key, stored)
			return err
		})
	})
	return values, err
}
