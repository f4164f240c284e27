package rowfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"runnel/internal/compress"
	"runnel/internal/textfile"
)

// ErrOtherText says that a file does not have the text that led to a Place.
var ErrOtherText = errors.New("the file is not the one that was read")

// ErrShorterText is the ErrOtherText of a file that ends before the Place.
var ErrShorterText = fmt.Errorf("%w, or not all of it", ErrOtherText)

// Form is what the start of a file has shown. It spares the next reading that work.
type Form struct {
	fileType string
	table    *table
	grid     *grid
	// size is how far the text had been read when the form was found.
	size int64
}

// File is one that can be read from any place.
type File struct {
	Name string
	*io.SectionReader
	// Compression is needed only for a method that the first bytes do not tell.
	Compression string
}

// Resume reads on from a place. The form, which it updates, is zero or is from the reading that got there.
func (f File) Resume(options Options, from Place, form *Form) (*Reader, error) {
	if options.Encoding != "" {
		from.Seam = Seam{} // it may be from before that was set
	}
	r, err := f.open(options, from.Seam)
	if err != nil {
		return r, err
	}
	if from.Offset == 0 {
		*form = Form{}
		return r, r.findForm(f.Name)
	}
	if err := r.goTo(from); err != nil {
		return r, err
	}
	// The form of a short file is found again as it grows.
	if form.size < sampleSize && form.size*2 <= from.Offset {
		start, err := f.open(options, Seam{})
		if err == nil {
			err = start.findForm(f.Name)
		}
		if err != nil {
			return start, err
		}
		if *form = (Form{start.options.Type, start.table, start.grid, from.Offset}); start.table != nil {
			start.table.rows = 1 // the first has been read
		}
	}
	r.options.Type, r.table, r.grid = form.fileType, form.table, form.grid
	if r.useForm(); from.Unfinished && form.fileType != JSON && from.OpenArrays <= 0 && (form.fileType == CSV || r.verbatim) {
		r.next = r.restOfRow
	}
	return r, nil
}

// CouldReach reports whether the file has the text that led to a point, or ends before that.
func (f File) CouldReach(options Options, point Point) bool {
	r, err := f.open(options, Seam{})
	if err == nil {
		err = r.goTo(Place{Point: point})
	}
	return err == nil || errors.Is(err, ErrShorterText)
}

// Close lets a Form outlast the reader's memory.
func (r *Reader) Close() {
	if r.text = (text{}); r.table != nil {
		r.table.cells = nil
	} else if r.grid != nil {
		r.grid.cells = nil
	}
}

// restOfRow refuses what has been added to a row after that was taken for whole.
func (r *Reader) restOfRow() ([]byte, error) {
	r.useForm()
	rest, err := r.cut(cutLine)
	if err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(rest)) > 0 {
		return nil, BadRow{&Doubt{"this line had been read when more was added to it", "follow", []string{"true"}}}
	}
	return r.next()
}

func (f File) open(options Options, seam Seam) (*Reader, error) {
	r, err := newReader(options)
	if err != nil {
		return r, err
	}
	r.passed = seam.Point
	var magic [2]byte
	_, _ = f.ReadAt(magic[:], 0) // the next read has the same error
	rest := io.NewSectionReader(f, seam.Stored, f.Size()-seam.Stored)
	method := compress.MethodOf(magic[:])
	switch {
	case method != "":
		r.src = compress.NewFrames(method, f.SectionReader, seam.Stored, r.frameBegins)
	case f.Compression != "":
		if r.src, err = compress.NewReader(f.Compression, rest); err != nil {
			return r, err
		}
	default:
		r.src, r.seamless, r.markSize = rest, true, seam.Stored-seam.Offset
		r.readAhead = int(min(max(rest.Size()+1, 512), readSize))
	}
	if r.framed = seam.Stored > 0; !r.framed {
		err = r.decode(options.Encoding)
	}
	r.leaveLastLines(options.SkipLastLines)
	return r, err
}

// frameBegins is called from within a read, which has returned nothing yet.
func (t *text) frameBegins(stored int64) {
	offset := t.passed.Offset + int64(len(t.buffer)-t.summed)
	if last := len(t.seams) - 1; t.framed && offset > 0 && (last < 0 || t.seams[last].Offset+leastChecked <= offset) {
		t.seams = append(t.seams, Seam{Point{Offset: offset}, stored})
	}
}

// decode leaves text that is UTF-8 already as it comes, since only then do its points tell where in the file they are.
func (t *text) decode(encoding string) (err error) {
	const utf8Mark = "\uFEFF"
	start := t.peek(len(utf8Mark))
	switch {
	case bytes.HasPrefix(start, []byte(utf8Mark)):
		t.buffer, t.markSize = t.buffer[len(utf8Mark):], int64(len(utf8Mark))
	case encoding != "" || textfile.IsUTF16(start):
		if t.src, err = textfile.NewReader(t.unread(), encoding); err != nil {
			return err
		}
		t.seamless = false
		return nil
	}
	t.framed = true
	return nil
}

// unread returns all of the text, of which none has been cut, for another reader to be put before it.
func (t *text) unread() io.Reader {
	rest := t.src
	if t.err != nil {
		rest = failing{t.err}
	}
	all := io.MultiReader(bytes.NewReader(t.buffer), rest)
	t.buffer, t.err = nil, nil
	return all
}

type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }
