package fileroot

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"runnel/internal/disk"
)

// Discard deletes a file so that a power cut does not bring it back.
func (r *Roots) Discard(path string) error {
	if err := r.Remove(path); err != nil {
		return err
	}
	return disk.Sync(r.files, filepath.Dir(path))
}

// Move takes a file to a free name, which may be in another root or on another disk. At all times one of the two is durable.
func (r *Roots) Move(path, to string) error {
	if err := r.link(path, to); err != nil {
		if err = r.copy(path, to); err != nil {
			return err
		}
	}
	if err := disk.Sync(r.files, r.Folders(to)...); err != nil {
		return err
	}
	return r.Discard(path)
}

// link spares the copy where one root has both names.
func (r *Roots) link(path, to string) error {
	return r.within(path, func(_ disk.FS, dir string) error {
		if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
			return cmp.Or(err, fs.ErrInvalid)
		}
		root, err := os.OpenRoot(dir)
		if err != nil {
			return err
		}
		defer root.Close()
		from, errFrom := filepath.Rel(dir, path)
		target, errTo := filepath.Rel(dir, to)
		return cmp.Or(errFrom, errTo, root.MkdirAll(filepath.Dir(target), dirMode), root.Link(from, target))
	})
}

func (r *Roots) copy(path, to string) error {
	src, info, err := r.OpenToRead(path)
	if err != nil {
		return err
	}
	defer src.Close()
	dst, err := r.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.NewOffsetWriter(dst, 0), io.NewSectionReader(src, 0, info.Size()))
	if err = cmp.Or(err, dst.Sync(), dst.Close()); err != nil {
		return errors.Join(err, r.Remove(to))
	}
	return nil
}
