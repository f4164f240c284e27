// Package fileroot confines rules to the folders that the operator gave them.
package fileroot

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"runnel/internal/disk"
)

// Output is for other programs to read, so its modes leave the choice to the umask.
const (
	fileMode = 0o644
	dirMode  = 0o755
)

// Roots are the folders that rules may use, less the daemon's own files inside them.
type Roots struct {
	files            disk.FS
	roots, protected []string
}

// New returns roots. A relative path in a rule starts at the first.
func New(files disk.FS, roots, protected []string) (*Roots, error) {
	r := &Roots{files: files}
	for i, path := range append(roots[:len(roots):len(roots)], protected...) {
		absolute, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		if i < len(roots) {
			r.roots = append(r.roots, followLinks(absolute))
		} else {
			r.protected = append(r.protected, followLinks(absolute))
		}
	}
	return r, nil
}

// Paths returns the roots, absolute and without links.
func (r *Roots) Paths() []string { return slices.Clone(r.roots) }

// followLinks resolves the symbolic links in as much of a path as exists, also those whose target does not.
func followLinks(path string) string {
	if !hasLinks(path) {
		return path
	}
	left := 40 // as in Linux; it ends a loop of links
	var follow func(string) string
	follow = func(path string) string {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return resolved
		}
		if filepath.Dir(path) == path {
			return path
		}
		parent := follow(filepath.Dir(path))
		path = filepath.Join(parent, filepath.Base(path))
		target, err := os.Readlink(path)
		if err != nil || left == 0 {
			return path
		}
		if left--; !filepath.IsAbs(target) {
			target = filepath.Join(parent, target)
		}
		return follow(filepath.Clean(target))
	}
	return follow(path)
}

// hasLinks takes a clean, absolute path. Mostly it has none, and this costs a fraction of EvalSymlinks.
func hasLinks(path string) bool {
	var target [1]byte
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := syscall.Readlink(path, target[:]); err == nil {
			return true
		}
	}
	return false
}

func beneath(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// Absolute starts a relative path at the first root.
func (r *Roots) Absolute(path string) string {
	if !filepath.IsAbs(path) {
		return filepath.Join(r.roots[0], path)
	}
	return filepath.Clean(path)
}

// Resolve returns the absolute path, without links, that a rule's path stands for, if a rule may use it.
func (r *Roots) Resolve(path string) (string, error) {
	path = followLinks(r.Absolute(path))
	for _, protected := range r.protected {
		if beneath(protected, path) {
			return "", fmt.Errorf("%s is among the daemon's own files", path)
		}
	}
	_, err := r.rootOf(path)
	return path, err
}

func (r *Roots) rootOf(path string) (string, error) {
	for _, root := range r.roots {
		if beneath(root, path) {
			return root, nil
		}
	}
	return "", fmt.Errorf("%s is outside the file roots (%s); --file-root sets them", path, strings.Join(r.roots, ", "))
}

// Folders returns those above a resolved path, up to the one that holds its root. A new file is durable only once they are.
func (r *Roots) Folders(path string) []string {
	root, _ := r.rootOf(path)
	return disk.Folders(filepath.Dir(path), filepath.Dir(root))
}

// within runs an operation that no link can lead out of the root, even one made since Resolve.
func (r *Roots) within(path string, operation func(files disk.FS, root string) error) error {
	root, err := r.rootOf(path)
	if err != nil {
		return err
	}
	return operation(r.files.Within(root), root)
}

// Open opens an existing file, by its resolved path, for reading and writing.
func (r *Roots) Open(path string) (file disk.File, err error) {
	err = r.within(path, func(files disk.FS, _ string) error {
		file, err = files.OpenFile(path, os.O_RDWR, 0)
		return err
	})
	return file, err
}

// Create makes a file that does not exist yet, and the folders above it.
func (r *Roots) Create(path string) (file disk.File, err error) {
	const exclusive = os.O_RDWR | os.O_CREATE | os.O_EXCL
	err = r.within(path, func(files disk.FS, root string) error {
		if file, err = files.OpenFile(path, exclusive, fileMode); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err = r.files.MkdirAll(root, dirMode); err == nil {
			err = files.MkdirAll(filepath.Dir(path), dirMode)
		}
		if err == nil {
			file, err = files.OpenFile(path, exclusive, fileMode)
		}
		return err
	})
	return file, err
}

// Rename gives a file another name in its folder.
func (r *Roots) Rename(path, to string) error {
	return r.within(path, func(files disk.FS, _ string) error { return files.Rename(path, to) })
}

// Remove deletes a file.
func (r *Roots) Remove(path string) error {
	return r.within(path, func(files disk.FS, _ string) error { return files.Remove(path) })
}

// OpenToRead opens a regular file by a path that need not be resolved.
func (r *Roots) OpenToRead(path string) (file disk.File, info fs.FileInfo, err error) {
	if path, err = r.Resolve(path); err != nil {
		return nil, nil, err
	}
	if err = r.within(path, func(files disk.FS, _ string) error {
		file, err = files.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a pipe would wait for a writer
		return err
	}); err != nil {
		return nil, nil, err
	}
	if info, err = file.Stat(); err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is not a regular file", path)
	}
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return file, info, nil
}

// ReadFile returns a regular file that a request names, unless it is larger than a limit.
func (r *Roots) ReadFile(path string, limit int64) ([]byte, error) {
	file, info, err := r.OpenToRead(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info.Size() > limit {
		return nil, fmt.Errorf("%s is larger than %d bytes", path, limit)
	}
	return io.ReadAll(io.NewSectionReader(file, 0, limit))
}
