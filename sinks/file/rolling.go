package file

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"runnel/internal/disk"
)

// freeName returns a timestamped name that no file has, and its timestamp, which is at least the given one.
func (k *sink) freeName(path, pattern string, stamp int64) (string, int64) {
	for ; ; stamp++ {
		name := stamped(path, pattern, stamp)
		if _, err := os.Lstat(name); err != nil {
			k.stamp = max(k.stamp, stamp)
			return name, stamp
		}
	}
}

func (k *sink) nextStamp() int64 { return max(time.Now().UnixMilli(), k.stamp+1) }

// diskTroubles would meet any other name too.
var diskTroubles = []syscall.Errno{syscall.ENOSPC, syscall.EDQUOT, syscall.EROFS, syscall.EIO, syscall.EMFILE, syscall.ENFILE}

// create starts the series' next file. Where a row's values made a path that cannot be, it takes a detour.
func (k *sink) create(s *series) error {
	err := k.createAtPath(s)
	errno, _ := errors.AsType[syscall.Errno](err)
	if err == nil || k.paths.template.Fixed || slices.Contains(diskTroubles, errno) {
		return err
	}
	wanted := s.Path
	if s.Path = k.paths.detour(s.Key, k.env.Dir); k.createAtPath(s) != nil {
		s.Path = wanted
		return err
	}
	k.claims.release(wanted, k)
	k.notice("%s cannot be used, so its rows go to %s: %v", wanted, s.Path, err)
	return nil
}

func (k *sink) createAtPath(s *series) error {
	if k.RollingNamePattern == patternNone {
		if err := k.clear(s); err != nil {
			return err
		}
		if err := k.settleClearing(s); err != nil {
			return err
		}
	}
	name, stamp := k.freeName(s.Path, k.RollingNamePattern, k.nextStamp())
	if k.RollingNamePattern == patternNone {
		name = s.Path
	}
	// The ledger knows the file before it exists, so that a crash leaves none that it does not know.
	// Tries after a failure may go on for days, so those leave the entry to the first write.
	s.File, s.Meddled = &storedFile{Name: name, Created: stamp, Layout: k.layout(), Trailer: k.trailer, Open: !s.refused}, false
	var err error
	if !s.refused {
		err = k.announce(s)
	}
	if err == nil {
		err = k.openHandle(s, name, k.paths.roots.Create)
	}
	if err != nil {
		if s.File = nil; !s.refused {
			_ = k.record(s) // a file that gets the name later is not ours; a checkpoint retries
		}
		s.refused = true
		return err
	}
	s.refused = false
	k.needsSync(s.File)
	return nil
}

// clear gets a file that is not ours out of the way.
func (k *sink) clear(s *series) error {
	switch info, err := os.Lstat(s.Path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return &fs.PathError{Op: "create", Path: s.Path, Err: errors.New("something that is not a regular file has the name")}
	case info.Size() == 0 || k.IfExists == existsOverwrite && !s.Meddled:
		return k.paths.roots.Remove(s.Path)
	}
	aside, _ := k.freeName(s.Path, patternSuffix, k.nextStamp())
	if !s.Clearing {
		s.Clearing = true
		_ = k.record(s) // the file's own entry, which follows, meets the same error
	}
	return k.paths.roots.Rename(s.Path, aside)
}

// settleClearing syncs the move of a file. Were a power cut to put it back, it would be taken for the one that we create.
func (k *sink) settleClearing(s *series) (err error) {
	if s.Clearing {
		err = disk.Sync(k.env.Files, filepath.Dir(s.Path))
		s.Clearing = err != nil
	}
	return err
}

// roll finishes the current file. The ledger hears of it first, so a crash leaves a rename to be made up.
func (k *sink) roll(s *series) error {
	f := s.File
	if f == nil {
		return nil
	}
	if f.End == 0 {
		return k.discardEmpty(s)
	}
	if f.RolledTo == "" {
		if k.repackIfWorthIt(s, true); s.File == nil {
			return nil
		}
		if f.RolledTo, f.Rolled, f.Open = f.Name, time.Now().UnixMilli(), false; f.Name == s.Path {
			f.RolledTo, _ = k.freeName(s.Path, patternSuffix, f.Created)
		}
		if err := k.record(s); err != nil {
			f.RolledTo = ""
			return err
		}
	}
	k.closeHandle(s)
	// If the name is taken, or another file stands at the old one, the rename was made before.
	_, taken := os.Lstat(f.RolledTo)
	if info, err := os.Lstat(f.Name); taken != nil && err == nil && info.Size() == f.Length {
		// A checkpoint under way would look for it under its old name.
		if err := k.syncIfOwed(f.Name); err != nil {
			return err
		}
		if err := k.paths.roots.Rename(f.Name, f.RolledTo); err != nil {
			return err
		}
	}
	k.unsynced[f.RolledTo], k.unsynced[filepath.Dir(f.Name)] = struct{}{}, struct{}{}
	k.retain(f)
	s.File = nil
	return nil
}

// discardEmpty removes a file that a crash or a full disk left without a record. It would be no valid json or gzip.
func (k *sink) discardEmpty(s *series) error {
	k.closeHandle(s)
	if err := k.paths.roots.Remove(s.File.Name); err != nil && !isAbsent(err) {
		return err
	}
	s.File, s.unrecorded = nil, true
	return nil
}
