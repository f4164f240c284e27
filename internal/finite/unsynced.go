package finite

import (
	"io/fs"

	"runnel/internal/disk"
)

// unsynced leaves writing back to the system, as other commands do. A run is never taken up again after a power cut.
type unsynced struct{ disk.FS }

func (u unsynced) OpenFile(path string, flags int, mode fs.FileMode) (disk.File, error) {
	file, err := u.FS.OpenFile(path, flags, mode)
	if err != nil {
		return nil, err
	}
	return unsyncedFile{file}, nil
}

func (u unsynced) Within(root string) disk.FS { return unsynced{u.FS.Within(root)} }

type unsyncedFile struct{ disk.File }

func (unsyncedFile) Sync() error { return nil }
