package engine

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"runnel/planner/graph"
	"runnel/sql"
	"runnel/sql/value"
)

// The kinds of error that callers tell apart. Any other error is a fault in the request.
var (
	ErrNotFound = errors.New("not found")
	ErrInUse    = errors.New("in use")
	// ErrAction is a fault in one of a rule's actions.
	ErrAction = errors.New("bad action")
	// ErrUnavailable says that a good request could not be carried out.
	ErrUnavailable = errors.New("unavailable")
)

// kindError gives an error a kind without adding to its words.
type kindError struct {
	error
	kind error
}

func (e kindError) Unwrap() []error { return []error{e.error, e.kind} }

func errorOf(kind error, format string, args ...any) error {
	return kindError{fmt.Errorf(format, args...), kind}
}

// actionError is a fault in one of the actions of a rule that has no graph.
type actionError struct {
	error
	index int
}

func (e actionError) Unwrap() error { return e.error }

// sideEffect is the fault that a change would give to a rule that it does not name.
type sideEffect struct{ error }

func (e sideEffect) Unwrap() error { return e.error }

// Locate returns where a refusal is in the statement or the actions that were given. Each is nil unless it is there.
func Locate(err error) (at *sql.Error, action *int) {
	_, elsewhere := errors.AsType[sideEffect](err)
	if _, inGraph := errors.AsType[graph.Faults](err); elsewhere || inGraph {
		return nil, nil
	}
	if bad, ok := errors.AsType[actionError](err); ok {
		return nil, &bad.index
	}
	at, _ = errors.AsType[*sql.Error](err)
	return at, nil
}

func notFound(what, name string) error {
	return errorOf(ErrNotFound, "%s %s is not found", what, value.Excerpt(name, longestName))
}

const longestName = 128

// checkName keeps ids safe to use in paths, URLs and metrics.
func checkName(what, name string) error {
	foreign := func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && r != '_' && r != '-'
	}
	if name == "" || len(name) > longestName || strings.ContainsFunc(name, foreign) {
		return fmt.Errorf("%q cannot be the name of a %s: use letters, digits, _ and -, up to %d bytes", value.Excerpt(name, 60), what, longestName)
	}
	return nil
}
