package rowfile

import (
	"bytes"
	"fmt"
)

// leaveLastLines ends the text some lines early.
func (t *text) leaveLastLines(count int) {
	if count > 0 {
		t.src = &allButLast{text: text{src: t.unread(), growing: t.growing}, count: count, limit: t.limit}
		t.framed = false // the frames are ahead of the text
	}
}

// allButLast passes a line on once so many more have begun.
type allButLast struct {
	text
	count, limit int
	// free is how much of what has not been cut can be passed on.
	free int
}

func (a *allButLast) Read(p []byte) (int, error) {
	for rest := a.peek(1); a.free == 0; rest = a.peek(len(rest) + 1) {
		switch a.free = startOfLast(rest, a.count); {
		case a.free > 0:
		case a.err != nil:
			return 0, a.err
		case len(rest) > a.limit:
			return 0, fmt.Errorf("the lines to ignore at the end are larger than limits.payloadSize, %d bytes", a.limit)
		default:
			continue
		}
		break
	}
	n := copy(p, a.buffer[a.start:a.start+a.free])
	a.start, a.free = a.start+n, a.free-n
	return n, nil
}

// startOfLast returns where the last lines of a text begin.
func startOfLast(text []byte, count int) int {
	for ; count > 0 && len(text) > 0; count-- {
		text = bytes.TrimSuffix(bytes.TrimSuffix(text, []byte("\n")), []byte("\r"))
		text = text[:bytes.LastIndexAny(text, "\r\n")+1]
	}
	return len(text)
}
