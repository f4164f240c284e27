package config

import (
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"runnel/internal/props"
)

// Setting is one thing that can be set.
type Setting struct {
	// Key is its path in the YAML file. Only the common settings have a Flag, and no secret does.
	Key, Flag string
	Help      string
	Value     flag.Value
}

var wordBreak = regexp.MustCompile(`([a-z])([A-Z])|[.-]`)

func variable(name string) string {
	return "RUNNEL_" + strings.ToUpper(wordBreak.ReplaceAllString(name, "${1}_${2}"))
}

// Variables returns the environment variables that set it: one after its key, and one after its flag.
func (s Setting) Variables() []string {
	if s.Flag == "" || variable(s.Flag) == variable(s.Key) {
		return []string{variable(s.Key)}
	}
	return []string{variable(s.Key), variable(s.Flag)}
}

// assign sets the value, or all items of a list.
func (s Setting) assign(items ...string) error {
	if l, isList := s.Value.(*list); isList {
		return l.assign(items)
	}
	if len(items) != 1 {
		return fmt.Errorf("expected one value, not %d", len(items))
	}
	return s.Value.Set(items[0])
}

type text string

func (t *text) String() string     { return string(*t) }
func (t *text) Set(s string) error { *t = text(s); return nil }

// list is set from a variable as PATH is.
type list struct{ items *[]string }

func (l *list) String() string     { return strings.Join(*l.items, string(filepath.ListSeparator)) }
func (l *list) Set(s string) error { return l.assign(filepath.SplitList(s)) }

func (l *list) assign(items []string) error {
	if slices.Contains(items, "") {
		return errors.New("a folder's name is empty") // it would mean the working folder
	}
	*l.items = items
	return nil
}

type boolean bool

func (b *boolean) String() string { return strconv.FormatBool(bool(*b)) }

func (b *boolean) Set(s string) error {
	switch strings.ToLower(s) {
	case "true", "yes", "on", "1":
		*b = true
	case "false", "no", "off", "0":
		*b = false
	default:
		return fmt.Errorf("expected true or false, not %q", s)
	}
	return nil
}

type choice struct {
	chosen  *string
	choices []string
}

func (c choice) String() string { return *c.chosen }

func (c choice) Set(s string) error {
	i := slices.IndexFunc(c.choices, func(choice string) bool { return strings.EqualFold(choice, s) })
	if i < 0 {
		return fmt.Errorf("expected one of %s, not %q", strings.Join(c.choices, ", "), s)
	}
	*c.chosen = c.choices[i]
	return nil
}

// interval needs a unit, since a bare 10 could as well be seconds as milliseconds.
type interval struct{ *props.Duration }

func (i interval) Set(s string) error {
	if _, err := strconv.ParseFloat(s, 64); err == nil || i.Duration.Set(s) != nil || *i.Duration == 0 {
		return fmt.Errorf("expected a time above zero with its unit, such as 10s or 500ms, not %q", s)
	}
	return nil
}

type count struct {
	n           *int
	least, most int
}

func (c count) String() string { return strconv.Itoa(*c.n) }

func (c count) Set(s string) (err error) {
	if *c.n, err = strconv.Atoi(s); err != nil || *c.n < c.least || *c.n > c.most {
		return fmt.Errorf("expected a whole number from %d to %d, not %q", c.least, c.most, s)
	}
	return nil
}

type size struct {
	*props.Size
	least, most props.Size
}

func (z size) Set(s string) error {
	if err := z.Size.Set(s); err != nil {
		return err
	}
	if *z.Size < z.least || *z.Size > z.most {
		return fmt.Errorf("expected a size from %v to %v, not %q", &z.least, &z.most, s)
	}
	return nil
}
