// Package disk is the file system as the journal, the outbox and the file action change it.
// All of their writes go through an FS, so that a test can cut the power between any two.
package disk

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// The daemon's own files hold payloads and passwords, so only its user may read them.
const (
	PrivateFile = 0o600
	PrivateDir  = 0o700
)

// FS changes files. What it has changed can be read with package os.
type FS interface {
	OpenFile(path string, flags int, mode fs.FileMode) (File, error)
	MkdirAll(path string, mode fs.FileMode) error
	// Rename stays within one folder.
	Rename(path, to string) error
	Remove(path string) error
	// Within returns an FS for paths beneath a folder, which no link can lead out of.
	Within(root string) FS
}

// File is an open file or folder.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Truncate(size int64) error
	Sync() error
	Stat() (fs.FileInfo, error)
}

// Change opens a file, which it creates as the daemon's own if need be, for just one change.
func Change(files FS, path string, change func(File) error) error {
	file, err := files.OpenFile(path, os.O_WRONLY|os.O_CREATE, PrivateFile)
	if err != nil {
		return err
	}
	return cmp.Or(change(file), file.Close())
}

// WriteAt writes to one of the daemon's own files without keeping it open.
func WriteAt(files FS, path string, data []byte, offset int64) error {
	return Change(files, path, func(file File) error {
		_, err := file.WriteAt(data, offset)
		return err
	})
}

// Sync makes files and folders durable. One that has gone since is skipped.
func Sync(files FS, paths ...string) error {
	var failures error
	for _, path := range paths {
		file, err := files.OpenFile(path, os.O_RDONLY, 0)
		if err == nil {
			err = errors.Join(file.Sync(), file.Close())
		}
		if !errors.Is(err, fs.ErrNotExist) {
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

// Folders returns a folder and those above it, as far as top. A new file is durable only once they all are.
func Folders(dir, top string) []string {
	folders := []string{dir}
	for top = filepath.Clean(top); dir != top && dir != filepath.Dir(dir); folders = append(folders, dir) {
		dir = filepath.Dir(dir)
	}
	return folders
}

// Publish moves a finished file into place so that a power cut leaves the old content or the new.
func Publish(files FS, temporary, path string) error {
	if err := Sync(files, temporary); err != nil {
		return err
	}
	if err := files.Rename(temporary, path); err != nil {
		return err
	}
	return Sync(files, filepath.Dir(path))
}

// Replace gives one of the daemon's own files new content, as Publish does.
func Replace(files FS, path string, content []byte) error {
	temporary := path + ".new"
	err := Change(files, temporary, func(file File) error {
		_, err := file.WriteAt(content, 0)
		return cmp.Or(err, file.Truncate(int64(len(content))))
	})
	if err != nil {
		return err
	}
	return Publish(files, temporary, path)
}
