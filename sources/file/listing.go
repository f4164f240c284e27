package file

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// stamp changes whenever a file does.
type stamp struct {
	Inode    uint64 `json:"inode"`
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"`
}

func stampOf(info fs.FileInfo) stamp {
	return stamp{Inode: info.Sys().(*syscall.Stat_t).Ino, Size: info.Size(), Modified: info.ModTime().UnixNano()}
}

// entry is a file that is there now.
type entry struct {
	path string
	stamp
	// series is the path that it had, or would have had, before it was rolled.
	series string
	// generation is the 2 of a.log.2, which is older than a.log.1.
	generation int
	// extra says that only its series is asked for.
	extra bool
	// stray says that it is listed only for having the inode of a file that was being read.
	stray bool
	// superseded says that its writer has gone on to another file.
	superseded bool
	// record is nil until the file is known.
	record *record
}

func (e *entry) isRolled() bool { return e.path != e.series }

var (
	// These are a.log.2 or a.log-20240325, and a_1699888888000.csv or a-2024-03-25.log.
	rolledAfter  = regexp.MustCompile(`^(.+?)(?:\.(\d{1,3})|[-._]\d{4}[-\d._T]{4,})$`)
	rolledWithin = regexp.MustCompile(`^(.+?)[-._](?:\d{8}|\d{4}-\d\d-\d\d)(?:[-\d_T]|\.\d)*(\.\D.*)?$`)
)

func withoutPacking(name string) string {
	return strings.TrimSuffix(strings.TrimSuffix(name, ".gz"), ".zst")
}

// unroll returns the name of the current file of a series. Packing, which may come before or after a roll, is left out.
func unroll(name string) (current string, generation int) {
	name = withoutPacking(name)
	if !strings.ContainsAny(name, "0123456789") {
		return name, 0
	}
	if match := rolledAfter.FindStringSubmatch(name); match != nil {
		generation, _ = strconv.Atoi(match[2]) // a date has none
		return withoutPacking(match[1]), generation
	}
	if match := rolledWithin.FindStringSubmatch(name); match != nil {
		return match[1] + match[2], 0
	}
	return name, 0
}

// isPassing knows the names that programs give to what they have not finished.
func isPassing(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") ||
		slices.Contains([]string{".tmp", ".part", ".filepart", ".crdownload"}, filepath.Ext(name))
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// scope is what the pattern means for now, since a folder may be made after the rule.
type scope struct {
	folders []string
	// name is that of a single file, or else a glob.
	name             string
	isFolder, isGlob bool
}

func (j *job) scope() (s scope, err error) {
	resolved, err := j.roots.Resolve(j.pattern)
	if err != nil {
		return s, err
	}
	info, absent := os.Stat(resolved)
	folder, name := filepath.Dir(resolved), filepath.Base(resolved)
	switch {
	case absent == nil && info.IsDir() && j.Subfolders:
		folders, err := j.foldersWithin(resolved)
		return scope{folders: folders, name: "*", isFolder: true}, err
	case absent == nil && info.IsDir():
		return scope{folders: []string{resolved}, name: "*", isFolder: true}, nil
	case absent == nil || !strings.ContainsAny(resolved, "*?["):
		return scope{folders: []string{folder}, name: name}, nil
	case isFolder(folder):
		return scope{folders: []string{folder}, name: name, isGlob: true}, nil
	}
	folders, err := filepath.Glob(folder)
	folders = slices.DeleteFunc(folders, func(folder string) bool {
		resolved, err := j.roots.Resolve(folder)
		return err != nil || !isFolder(folder) || j.ActionAfterRead == move && resolved == j.MoveTo
	})
	return scope{folders: folders, name: name, isGlob: true}, err
}

// foldersWithin begins with the top one. It follows no link, so it stays beneath the file root.
func (j *job) foldersWithin(top string) (folders []string, err error) {
	err = filepath.WalkDir(top, func(path string, e fs.DirEntry, unreadable error) error {
		if unreadable != nil {
			return fs.SkipDir // listing that folder reports it
		}
		switch {
		case !e.IsDir():
		case path != top && strings.HasPrefix(e.Name(), "."), j.ActionAfterRead == move && path == j.MoveTo:
			return fs.SkipDir
		default:
			folders = append(folders, path)
		}
		return nil
	})
	return folders, err
}

func (s *scope) isSingle() bool { return !s.isFolder && !s.isGlob }

func (s *scope) matches(name string) bool {
	if s.isSingle() || name == s.name {
		return name == s.name
	}
	matched, _ := filepath.Match(s.name, name) // Check has seen the pattern
	return matched && (!isPassing(name) || filepath.Ext(s.name) == filepath.Ext(name) && name[0] != '.' && name[0] != '~')
}

func namesIn(folder string) ([]string, error) {
	dir, err := os.Open(folder)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdirnames(0)
}

// newEntry returns nil for what is not a regular file, or is there no more.
func newEntry(path string) (*entry, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	e := &entry{path: path, stamp: stampOf(info), series: path}
	if current, generation := unroll(filepath.Base(path)); current != withoutPacking(filepath.Base(path)) {
		e.series, e.generation = filepath.Join(filepath.Dir(path), current), generation
	}
	return e, nil
}

// listing is the files of one look.
type listing struct {
	entries []*entry
	// paths has all that was in the folders, wanted or not.
	paths map[string]bool
	// rolledSince has, for some folders, the series that have gained a file.
	rolledSince map[string]map[string]bool
}

// list can also take in the rolled files of those that match.
func (s *scope) list(withRolled bool) (l listing, failures error) {
	l.paths, l.rolledSince = map[string]bool{}, map[string]map[string]bool{}
	unpacked := scope{name: withoutPacking(s.name), isGlob: s.isGlob}
	fixedStart := s.name[:strings.IndexAny(s.name+".", ".*?[")]
	for _, folder := range s.folders {
		names, err := []string{s.name}, error(nil)
		if !s.isSingle() || withRolled {
			names, err = namesIn(folder)
		}
		failures = errors.Join(failures, err)
		for _, name := range names {
			path, wanted := filepath.Join(folder, name), s.matches(name)
			if l.paths[path] = true; !wanted {
				if !withRolled || s.isFolder || !strings.HasPrefix(name, fixedStart) || isPassing(name) {
					continue
				}
				if current, _ := unroll(name); !unpacked.matches(current) {
					continue
				}
			}
			e, err := newEntry(path)
			if failures = errors.Join(failures, err); e != nil {
				e.extra, l.entries = !wanted, append(l.entries, e)
			}
		}
	}
	return l, failures
}

// sort puts the files in name order, with each current one after its rolled ones.
func (l *listing) sort() {
	current := func(e *entry) int {
		if e.isRolled() || e.extra {
			return 0
		}
		return 1
	}
	slices.SortFunc(l.entries, func(a, b *entry) int {
		return cmp.Or(
			strings.Compare(withoutPacking(a.series), withoutPacking(b.series)), current(a)-current(b),
			b.generation-a.generation, strings.Compare(a.path, b.path),
		)
	})
	for i, e := range l.entries {
		e.superseded = e.extra || i+1 < len(l.entries) && withoutPacking(l.entries[i+1].series) == withoutPacking(e.series)
	}
}

// isStale reports whether a series has been rolled since the listing, so that an older file must come first.
// A folder is read for that once, unless afresh is set.
func (l *listing) isStale(e *entry, afresh bool) bool {
	folder, name := filepath.Split(withoutPacking(e.series))
	if l.rolledSince[folder] == nil || afresh {
		names, _ := namesIn(folder) // the next listing has the same error
		l.rolledSince[folder] = map[string]bool{}
		for _, other := range names {
			if !l.paths[folder+other] {
				current, _ := unroll(other)
				l.rolledSince[folder][current] = true
			}
		}
	}
	return l.rolledSince[folder][name]
}

// freeName numbers a name until no file has it.
func freeName(path string) string {
	folder, name := filepath.Split(path)
	stem := stemOf(name)
	for n := 2; ; n++ {
		if _, err := os.Lstat(path); err != nil {
			return path
		}
		path = fmt.Sprintf("%s%s_%d%s", folder, stem, n, name[len(stem):])
	}
}

func stemOf(name string) string { return name[:1+strings.IndexByte(name[1:]+".", '.')] }
