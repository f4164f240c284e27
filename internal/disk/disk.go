// Package disk holds what the daemon's own files have in common: their modes, and making them durable.
package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// The daemon's own files hold payloads and passwords, so only its user may read them.
const (
	PrivateFile = 0o600
	PrivateDir  = 0o700
)

// Sync makes files and folders durable. One that has gone since is skipped.
func Sync(open func(string) (*os.File, error), paths ...string) error {
	var failures error
	for _, path := range paths {
		file, err := open(path)
		if err == nil {
			err = errors.Join(file.Sync(), file.Close())
		}
		if !errors.Is(err, fs.ErrNotExist) {
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

// Publish moves a finished file into place so that a power cut leaves the old content or the new.
func Publish(temporary, path string) error {
	if err := Sync(os.Open, temporary); err != nil {
		return err
	}
	if err := os.Rename(temporary, path); err != nil {
		return err
	}
	return Sync(os.Open, filepath.Dir(path))
}
