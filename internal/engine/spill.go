package engine

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"runnel/internal/disk"
)

// spillDir is beside the folders of a rule's actions, until the rule has finished.
const spillDir = "spill"

// spill is the file in which a node keeps rows until its input ends. It is made when it is first needed.
type spill struct {
	files      disk.FS
	path, home string
	file       disk.File
	node       string
	// failure is that of the last write.
	failure error
}

func (e *Engine) newSpill(rule, node string) *spill {
	name := fmt.Sprintf("%x", sha256.Sum256([]byte(node)))[:16]
	return &spill{node: node, files: e.options.Files, home: e.options.Dir, path: filepath.Join(e.actionsDir(rule), spillDir, name)}
}

func (s *spill) open() (err error) {
	if s.file != nil {
		return nil
	}
	if err = s.files.MkdirAll(filepath.Dir(s.path), disk.PrivateDir); err == nil {
		s.file, err = s.files.OpenFile(s.path, os.O_RDWR|os.O_CREATE, disk.PrivateFile)
	}
	return err
}

// ReadAt implements operators.Spill.
func (s *spill) ReadAt(p []byte, offset int64) (int, error) {
	if err := s.open(); err != nil {
		return 0, err
	}
	return s.file.ReadAt(p, offset)
}

// WriteAt implements operators.Spill.
func (s *spill) WriteAt(p []byte, offset int64) (written int, _ error) {
	if s.failure = s.open(); s.failure == nil {
		written, s.failure = s.file.WriteAt(p, offset)
	}
	return written, s.failure
}

// sync is safe beside the other calls.
func (s *spill) sync() error {
	return disk.Sync(s.files, append(disk.Folders(filepath.Dir(s.path), s.home), s.path)...)
}

func (s *spill) close() {
	if s.file != nil {
		_ = s.file.Close() // what counts has been synced
	}
}
