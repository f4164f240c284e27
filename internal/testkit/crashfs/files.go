package crashfs

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"runnel/internal/disk"
)

// FS returns the file system that changes the folder.
func (d *Disk) FS() disk.FS { return files{d, disk.OS{}} }

type files struct {
	*Disk
	real disk.FS
}

func (f files) Within(root string) disk.FS { return files{f.Disk, f.real.Within(root)} }

func (d *Disk) refusal(op, path string) error {
	if d.failure == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: d.failure}
}

// link changes the entries of a path's folder, all at once. A nil node removes one.
func (d *Disk) link(path string, entries map[string]*node) {
	d.apply(d.find(filepath.Dir(path)), func(c *content, share float64) {
		for name, n := range entries {
			if share == 1 && n == nil {
				delete(c.entries, name)
			} else if share == 1 {
				c.entries[name] = n
			}
		}
	})
}

func (f files) OpenFile(path string, flags int, mode fs.FileMode) (disk.File, error) {
	f.begin()
	defer f.mu.Unlock()
	n := f.find(path)
	if err := f.refusal("open", path); err != nil && n == nil && flags&os.O_CREATE != 0 {
		return nil, err
	}
	opened, err := f.real.OpenFile(path, flags, mode)
	if err != nil {
		return nil, err
	}
	if n == nil && flags&os.O_CREATE != 0 {
		n = f.newNode(false)
		f.link(path, map[string]*node{filepath.Base(path): n})
	}
	return &file{opened, f.Disk, n, path}, nil
}

func (f files) MkdirAll(path string, mode fs.FileMode) error {
	f.begin()
	defer f.mu.Unlock()
	if err := f.refusal("mkdir", path); err != nil && f.find(path) == nil {
		return err
	}
	err := f.real.MkdirAll(path, mode)
	for _, folder := range slices.Backward(disk.Folders(path, f.dir)) {
		if err == nil && f.find(folder) == nil {
			f.link(folder, map[string]*node{filepath.Base(folder): f.newNode(true)})
		}
	}
	return err
}

func (f files) Rename(path, to string) error {
	f.begin()
	defer f.mu.Unlock()
	err := f.refusal("rename", path)
	if err == nil {
		err = f.real.Rename(path, to)
	}
	if err == nil {
		f.link(path, map[string]*node{filepath.Base(path): nil, filepath.Base(to): f.find(path)})
	}
	return err
}

func (f files) Remove(path string) error {
	f.begin()
	defer f.mu.Unlock()
	err := f.real.Remove(path)
	if err == nil {
		f.link(path, map[string]*node{filepath.Base(path): nil})
	}
	return err
}

type file struct {
	disk.File
	disk *Disk
	node *node
	path string
}

func (c *content) resize(size int) {
	c.data = append(c.data[:min(size, len(c.data))], make([]byte, max(0, size-len(c.data)))...)
}

// WriteAt writes half of the data on a disk that fails, as a full one may.
func (f *file) WriteAt(data []byte, offset int64) (int, error) {
	f.disk.begin()
	defer f.disk.mu.Unlock()
	refusal := f.disk.refusal("write", f.path)
	if data = slices.Clone(data); refusal != nil {
		data = data[:len(data)/2]
	}
	n, err := f.File.WriteAt(data, offset)
	if err != nil {
		return n, err
	}
	f.disk.apply(f.node, func(c *content, share float64) {
		written := int(share * float64(len(data)))
		// Some file systems make the new length durable before the data, which then reads as zeros.
		c.resize(max(len(c.data), int(offset)+[]int{written, len(data)}[written%2]))
		copy(c.data[offset:], data[:written])
	})
	return n, refusal
}

func (f *file) Truncate(size int64) error {
	f.disk.begin()
	defer f.disk.mu.Unlock()
	if f.node != nil && int64(len(f.node.live.data)) != size {
		defer f.disk.apply(f.node, func(c *content, share float64) {
			if share == 1 {
				c.resize(int(size))
			}
		})
	}
	return f.File.Truncate(size)
}

func (f *file) Sync() error {
	f.disk.begin()
	defer f.disk.mu.Unlock()
	if f.disk.syncs++; f.node != nil && f.node.pending != nil {
		f.node.durable, f.node.pending = f.node.live.clone(), nil
		f.disk.apply(nil, nil)
	}
	return nil
}
