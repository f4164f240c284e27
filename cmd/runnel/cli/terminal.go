package cli

import (
	"cmp"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// terminalSize returns nil unless the file, which may be nil, is a terminal.
func terminalSize(file *os.File) *unix.Winsize {
	size, err := unix.IoctlGetWinsize(int(file.Fd()), unix.TIOCGWINSZ)
	if err != nil {
		return nil
	}
	size.Col, size.Row = cmp.Or(size.Col, 80), cmp.Or(size.Row, 24) // a serial line has no size
	return size
}

// terminal returns the size of the terminal that shows the output, or nil if there is none or it cannot be drawn on.
func (s *screen) terminal() *unix.Winsize {
	if file, _ := s.raw.(*os.File); !s.json && os.Getenv("TERM") != "dumb" {
		return terminalSize(file)
	}
	return nil
}

// redraw puts lines in place of what the terminal shows. It changes no mode for good, so an exit has nothing to undo.
func (s *screen) redraw(size *unix.Winsize, lines []string) {
	const home, clearLine, clearBelow, wrapOff, wrapOn = "\x1b[H", "\x1b[2K", "\x1b[J", "\x1b[?7l", "\x1b[?7h"
	if room := max(int(size.Row)-1, 1); len(lines) > room {
		lines = append(lines[:room-1:room-1], fmt.Sprintf("and %d more; --sort chooses which come first", len(lines)-room+1))
	}
	fmt.Fprint(s.buffer, home, wrapOff)
	for _, line := range lines {
		fmt.Fprintf(s.buffer, "%s%.*s\n", clearLine, int(size.Col), oneLine(line))
	}
	fmt.Fprint(s.buffer, clearBelow, wrapOn)
}
