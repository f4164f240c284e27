package rowfile

import (
	"errors"
	"hash/crc32"
	"io/fs"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Point is a point in a file's text, as it is once unpacked and decoded. Sum is the checksum of all before it.
type Point struct {
	Offset int64  `json:"at,omitempty"`
	Sum    uint32 `json:"sum,omitempty"`
}

// Seam is a point at which a reading can begin, and where that is in the file.
type Seam struct {
	Point
	Stored int64 `json:"stored,omitempty"`
}

// Place is the end of a row. It holds for any file with the same text up to there. The zero Place is the start.
type Place struct {
	Point
	Breaks     int64 `json:"breaks,omitempty"`
	OpenArrays int   `json:"arrays,omitempty"`
	// Unfinished says that the row had no line end.
	Unfinished bool `json:"unfinished,omitempty"`
	// Seam holds only for the same file. The text from there on is what shows that it still is the same.
	Seam Seam `json:"seam,omitzero"`
}

// leastChecked is how much text a Place has after its Seam.
const leastChecked = 1 << 10

// trail is what a text knows of the way that it has come. Rows only move its mark; the sums are taken a buffer at a time.
type trail struct {
	// passed is the point of buffer[summed].
	passed Point
	summed int
	// mark is where in the buffer the last row ended, or 0 if place has been told.
	mark  int
	place Place
	// seams are in order, and have their sums once they are passed.
	seams []Seam
	// framed says that a frame, if the file is packed, begins at a seam.
	framed bool
	// seamless says that any point is a seam, which lies markSize further on in the file.
	seamless bool
	markSize int64
}

func (t *text) markRow() {
	t.mark, t.place.Breaks, t.place.OpenArrays, t.place.Unfinished = t.start, t.breaks, t.openArrays, t.unfinished
	if t.mark == 0 {
		t.place.Point = t.passed
	}
}

// Place returns the end of the last row, good or bad.
func (t *text) Place() Place {
	if t.mark > 0 {
		t.sumUpTo(t.mark)
		t.place.Point, t.mark = t.passed, 0
	}
	for len(t.seams) > 0 && t.seams[0].Offset+leastChecked <= t.place.Offset {
		t.place.Seam, t.seams = t.seams[0], t.seams[1:]
	}
	return t.place
}

// sumCut comes before what has been cut leaves the buffer.
func (t *text) sumCut() {
	t.Place()
	t.sumUpTo(t.start)
}

func (t *text) sumUpTo(end int) {
	last := t.passed.Offset + int64(end-t.summed)
	if t.seamless && end > t.summed {
		offset := max(t.passed.Offset, last-leastChecked)
		t.seams = append(t.seams, Seam{Point{Offset: offset}, offset + t.markSize})
	}
	for i := range t.seams {
		if seam := &t.seams[i]; seam.Offset >= t.passed.Offset && seam.Offset <= last {
			t.sum(int(seam.Offset - t.passed.Offset))
			seam.Sum = t.passed.Sum
		}
	}
	t.sum(end - t.summed)
}

func (t *text) sum(size int) {
	t.passed = Point{t.passed.Offset + int64(size), crc32.Update(t.passed.Sum, castagnoli, t.buffer[t.summed:t.summed+size])}
	t.summed += size
}

// goTo fails unless the text that is ahead leads to a place.
func (t *text) goTo(place Place) error {
	for left := place.Offset - t.passed.Offset; left > 0; {
		size := min(left, int64(len(t.peek(1))))
		if _, failed := errors.AsType[*fs.PathError](t.err); failed {
			return t.err
		} else if size == 0 {
			return ErrShorterText
		}
		t.start, left = t.start+int(size), left-size
	}
	t.sumCut()
	t.place, t.breaks, t.openArrays = place, place.Breaks, place.OpenArrays
	if t.passed != place.Point {
		return ErrOtherText
	}
	return nil
}
