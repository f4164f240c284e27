package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// OS is the real file system.
type OS struct{}

// OpenFile implements FS.
func (OS) OpenFile(path string, flags int, mode fs.FileMode) (File, error) {
	return asFile(os.OpenFile(path, flags, mode))
}

func asFile(file *os.File, err error) (File, error) {
	if err != nil {
		return nil, err
	}
	return file, nil
}

// MkdirAll implements FS.
func (OS) MkdirAll(path string, mode fs.FileMode) error { return os.MkdirAll(path, mode) }

// Rename implements FS.
func (OS) Rename(path, to string) error { return os.Rename(path, to) }

// Remove implements FS.
func (OS) Remove(path string) error { return os.Remove(path) }

// Within implements FS.
func (OS) Within(root string) FS { return confined(root) }

// confined is the real file system beneath a folder.
type confined string

// do opens the root each time, because people delete and recreate such folders.
func (c confined) do(path string, operation func(root *os.Root, relative string) error) error {
	relative, err := filepath.Rel(string(c), path)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(string(c))
	if err != nil {
		return err
	}
	err = errors.Join(operation(root, relative), root.Close())
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return &fs.PathError{Op: failure.Op, Path: path, Err: failure.Err}
	}
	return err
}

func (c confined) OpenFile(path string, flags int, mode fs.FileMode) (file File, err error) {
	err = c.do(path, func(root *os.Root, relative string) error {
		file, err = asFile(root.OpenFile(relative, flags, mode))
		return err
	})
	return file, err
}

func (c confined) MkdirAll(path string, mode fs.FileMode) error {
	return c.do(path, func(root *os.Root, relative string) error { return root.MkdirAll(relative, mode) })
}

func (c confined) Rename(path, to string) error {
	return c.do(path, func(root *os.Root, relative string) error {
		return root.Rename(relative, filepath.Join(filepath.Dir(relative), filepath.Base(to)))
	})
}

func (c confined) Remove(path string) error { return c.do(path, (*os.Root).Remove) }

func (confined) Within(root string) FS { return confined(root) }
