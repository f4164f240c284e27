package cli

import (
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"runnel/internal/trial"
)

// progress shows on a terminal how much of some files has been read.
type progress struct {
	// terminal is nil if there is none to show it on.
	terminal *os.File
	read     atomic.Int64
	total    int64
	due      time.Time
	showing  bool
}

func newProgress(cmd *cobra.Command) *progress {
	p := &progress{due: time.Now().Add(time.Second)}
	if file, _ := cmd.ErrOrStderr().(*os.File); terminalSize(file) != nil && os.Getenv("TERM") != "dumb" {
		p.terminal = file
	}
	return p
}

// files refuses a name that is no file before any is read. No name, or -, stands for standard input.
func (p *progress) files(cmd *cobra.Command, names []string) (files []trial.File, err error) {
	if len(names) == 0 {
		names = []string{"-"}
	}
	for _, name := range names {
		if name == "-" {
			files = append(files, trial.File{Name: "stdin", Open: func() (io.ReadCloser, error) {
				return counting{io.NopCloser(cmd.InOrStdin()), &p.read}, nil
			}})
			continue
		}
		info, err := os.Stat(name)
		if err != nil {
			return nil, err
		}
		if p.total += info.Size(); info.IsDir() {
			return nil, fmt.Errorf("%s is a folder; name its files, as in %[1]s/*", name)
		}
		files = append(files, trial.File{Name: name, Open: func() (io.ReadCloser, error) {
			file, err := os.Open(name)
			return counting{file, &p.read}, err
		}})
	}
	return files, nil
}

type counting struct {
	io.ReadCloser
	bytes *atomic.Int64
}

func (c counting) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	c.bytes.Add(int64(n))
	return n, err
}

// update gives way for good to rows that are printed on the terminal.
func (p *progress) update(giveWay bool) {
	if giveWay {
		p.clear()
		p.terminal = nil
	}
	if p.terminal == nil || time.Now().Before(p.due) {
		return
	}
	read := p.read.Load()
	if fmt.Fprintf(p.terminal, "\r\x1b[2K%d MB", read/1e6); read <= p.total && p.total > 0 {
		fmt.Fprintf(p.terminal, " of %d MB, %d%%", p.total/1e6, read*100/p.total)
	}
	p.showing, p.due = true, time.Now().Add(time.Second/5)
}

func (p *progress) clear() {
	if p.showing {
		fmt.Fprint(p.terminal, "\r\x1b[2K")
		p.showing = false
	}
}
