// Package crashfs is a disk.FS that knows what a crash would leave of a folder.
//
// It passes each change on to the real folder, less the syncs, and keeps for each file and
// folder what is durable and what has been done to it since. A power cut keeps some of that
// from the start, chosen for each by itself, and can tear the last write that it keeps.
package crashfs

import (
	"errors"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"runnel/internal/disk"
)

// content is a file's bytes or a folder's entries.
type content struct {
	data    []byte
	entries map[string]*node
}

// change does a share of its work, from 0 to 1. Only a write can do a part.
type change func(c *content, share float64)

type node struct {
	durable, live content
	pending       []change
}

func (d *Disk) newNode(isFolder bool) *node {
	n := new(node)
	if d.nodes = append(d.nodes, n); isFolder {
		n.durable.entries, n.live.entries = map[string]*node{}, map[string]*node{}
	}
	return n
}

// clone shares what is replaced and never changed.
func (n *node) clone() node { return node{n.durable, n.live.clone(), slices.Clip(n.pending)} }

func (c content) clone() content { return content{slices.Clone(c.data), maps.Clone(c.entries)} }

// Disk is the folder. Its FS makes the changes.
type Disk struct {
	// Step, if it is set, is called after each change or sync, while no other can begin.
	Step func()
	// Yields, if it is set, chooses how long each operation lets other goroutines go first, as a slow disk would.
	Yields *rand.Rand

	mu      sync.Mutex
	dir     string
	root    *node
	nodes   []*node
	failure error
	syncs   int
}

// New takes a folder, whose present content counts as durable.
func New(dir string) (*Disk, error) {
	d := &Disk{dir: dir}
	d.root = d.newNode(true)
	return d, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == dir {
			return err
		}
		added, parent := d.newNode(entry.IsDir()), d.find(filepath.Dir(path))
		if parent.live.entries[entry.Name()], parent.durable.entries[entry.Name()] = added, added; !entry.IsDir() {
			added.live.data, err = os.ReadFile(path) //nolint:gosec // the test's own folder
			added.durable = added.live.clone()
		}
		return err
	})
}

// find returns nil for a path that is not in the folder.
func (d *Disk) find(path string) *node {
	relative, err := filepath.Rel(d.dir, path)
	if err != nil {
		return nil
	}
	found := d.root
	for name := range strings.SplitSeq(relative, "/") {
		if name != "." && found != nil {
			found = found.live.entries[name]
		}
	}
	return found
}

// Fail makes every write fail with an error, or work again with nil.
func (d *Disk) Fail(err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.failure = err
}

// Syncs returns how many there have been.
func (d *Disk) Syncs() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.syncs
}

// begin takes the mutex for an operation.
func (d *Disk) begin() {
	if d.mu.Lock(); d.Yields == nil {
		return
	}
	// Most are short, and a few so long that another goroutine gets through a whole roll or checkpoint.
	yields := []int{0, 1, 2, 1 << d.Yields.IntN(8)}[d.Yields.IntN(4)]
	d.mu.Unlock()
	for range yields {
		runtime.Gosched()
	}
	d.mu.Lock()
}

func (d *Disk) apply(n *node, c change) {
	if n != nil {
		c(&n.live, 1)
		n.pending = append(n.pending, c)
	}
	if d.Step != nil {
		d.Step()
	}
}

// Image maps the paths in a folder to their content, which is nil for a folder.
type Image map[string][]byte

// Killed returns what kill -9 leaves. It and PowerCut are for Step, or for when nothing runs.
// Once the image is restored, resume takes the disk back to that moment, when what was not synced is still at risk.
func (d *Disk) Killed() (image Image, resume func() *Disk) {
	saved := map[*node]node{}
	for _, n := range d.nodes {
		saved[n] = n.clone()
	}
	return d.image(func(n *node) content { return n.live }), func() *Disk {
		for n, then := range saved {
			*n = then.clone()
		}
		return &Disk{dir: d.dir, root: d.root, nodes: slices.Collect(maps.Keys(saved))}
	}
}

// PowerCut returns what a power cut could leave.
func (d *Disk) PowerCut(random *rand.Rand) Image {
	return d.image(func(n *node) content {
		left, kept := n.durable.clone(), []int{0, len(n.pending), random.IntN(len(n.pending) + 1)}[random.IntN(3)]
		for _, c := range n.pending[:kept] {
			c(&left, 1)
		}
		if kept < len(n.pending) && random.IntN(2) == 0 {
			n.pending[kept](&left, random.Float64())
		}
		return left
	})
}

func (d *Disk) image(left func(*node) content) Image {
	image := Image{}
	var add func(path string, n *node)
	add = func(path string, n *node) {
		c := left(n)
		if image[path] = nil; c.entries == nil {
			image[path] = append([]byte{}, c.data...)
		}
		for _, name := range slices.Sorted(maps.Keys(c.entries)) {
			add(filepath.Join(path, name), c.entries[name])
		}
	}
	add(d.dir, d.root)
	return image
}

// Restore makes the folder hold just the image.
func (image Image) Restore() error {
	paths := slices.Sorted(maps.Keys(image))
	err := os.RemoveAll(paths[0])
	for _, path := range paths {
		if image[path] == nil {
			err = errors.Join(err, os.Mkdir(path, disk.PrivateDir))
		} else {
			err = errors.Join(err, os.WriteFile(path, image[path], disk.PrivateFile))
		}
	}
	return err
}
