package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/spf13/cobra"

	"runnel/internal/props"
)

// plain writes as JSON escapes the characters that a terminal would obey, so that JSON keeps its meaning.
func plain(text, allowed string) string {
	var shown strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) && !strings.ContainsRune(allowed, r) {
			fmt.Fprintf(&shown, `\u%04x`, r)
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

// oneLine keeps text from passing for another row or column.
func oneLine(text string) string {
	return plain(strings.NewReplacer("\r\n", " ", "\n", " ", "\t", " ").Replace(text), "")
}

// plainWriter takes whole characters.
type plainWriter struct{ io.Writer }

func (w plainWriter) Write(p []byte) (int, error) {
	_, err := io.WriteString(w.Writer, plain(strings.ReplaceAll(string(p), "\r\n", "\n"), "\n\t"))
	return len(p), err
}

// screen is where all output goes: results to out, and remarks to notes.
type screen struct {
	json       bool
	out, notes io.Writer
	// raw is standard output, and buffer is before it. The buffer remembers a write that failed.
	raw    io.Writer
	buffer *bufio.Writer
}

func (s *screen) addFlag(cmd *cobra.Command) {
	cmd.PersistentFlags().BoolVar(&s.json, "json", false, "Print JSON, for scripts")
}

func (s *screen) open(cmd *cobra.Command) {
	s.raw, s.buffer = cmd.OutOrStdout(), bufio.NewWriter(cmd.OutOrStdout())
	s.out, s.notes = plainWriter{s.buffer}, plainWriter{cmd.ErrOrStderr()}
}

// finish returns a command's error, or else that of its output.
func (s *screen) finish(err error) error { return cmp.Or(err, s.buffer.Flush()) }

func (s *screen) note(text string) {
	_ = s.buffer.Flush() // for the order; finish reports a failure
	fmt.Fprintln(s.notes, oneLine(text))
}

func printJSON[T any](s *screen, data T) { fmt.Fprintf(s.out, "%s\n", props.JSON(data)) }

func indented(data []byte) []byte {
	var text bytes.Buffer
	if json.Indent(&text, data, "", "  ") != nil {
		return data
	}
	return append(text.Bytes(), '\n')
}

// table returns the lines of aligned columns.
func table(rows [][]string) (lines []string) {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprint(columns, oneLine(cell), "\t")
		}
		fmt.Fprintln(columns)
	}
	_ = columns.Flush() // a Builder takes everything
	for line := range strings.Lines(text.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return lines
}

func (s *screen) table(rows [][]string) {
	for _, line := range table(rows) {
		fmt.Fprintln(s.out, line)
	}
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
