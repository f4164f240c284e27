package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"runnel/internal/kettle"
	"runnel/internal/props"
	"runnel/internal/ruleset"
)

// readFile reads standard input for "-", and returns what to call the file in messages.
func readFile(cmd *cobra.Command, path string) (label string, content []byte, err error) {
	if path != "-" {
		content, err = os.ReadFile(path)
		return path, content, err
	}
	if file, _ := cmd.InOrStdin().(*os.File); terminalSize(file) != nil {
		fmt.Fprintln(cmd.ErrOrStderr(), "Reading from the terminal; end with Ctrl-D.")
	}
	done := make(chan error, 1)
	var read []byte
	go func() {
		var err error
		read, err = io.ReadAll(cmd.InOrStdin())
		done <- err
	}()
	select {
	case err = <-done:
		return "stdin", read, err
	case <-cmd.Context().Done():
		return "", nil, cmd.Context().Err()
	}
}

// inline is what messages call a text on the command line.
const inline = "argument"

// isInline tells a text on the command line from the name of a file.
func isInline(arg string) bool {
	_, err := os.Stat(arg)
	trimmed := strings.TrimSpace(arg)
	return err != nil && (strings.IndexAny(trimmed, "{[") == 0 || strings.Contains(trimmed, "\n") || strings.Contains(trimmed, " ") && ruleset.IsSQL(arg))
}

// readArg returns a text that is given in place, or as a file.
func readArg(cmd *cobra.Command, arg string) (label string, content []byte, err error) {
	if isInline(arg) {
		return inline, []byte(arg), nil
	}
	return readFile(cmd, arg)
}

// definitions are the items in a command's arguments.
type definitions struct {
	set   ruleset.Set
	files map[ruleset.Key]*ruleset.File
}

// reading says how definitions are read.
type reading struct {
	// id is for a rule that has none, in place of its file's name. Without a file it is lastResort.
	id, lastResort string
	getenv         func(string) (string, bool)
	// params are for Kettle's files.
	params map[string]string
}

func readDefinitions(cmd *cobra.Command, args []string, how reading) (*definitions, error) {
	d := &definitions{set: ruleset.Set{}, files: map[ruleset.Key]*ruleset.File{}}
	for _, arg := range args {
		label, content, err := readArg(cmd, arg)
		if err != nil {
			return nil, err
		}
		name := cmp.Or(how.id, how.lastResort)
		if label == arg {
			name = cmp.Or(how.id, ruleset.NameOf(arg))
		}
		var file *ruleset.File
		if label == arg && kettle.IsFile(arg) {
			file, err = kettleDefinitions(arg, name, how.params)
		} else {
			file, err = parseDefinitions(label, name, content, how.getenv)
		}
		if errors.Is(err, ruleset.ErrNoID) && cmd.Flag("id") != nil {
			return nil, usage("the rule needs an id: give --id")
		} else if err != nil {
			return nil, err
		}
		for _, key := range file.Set.Sorted() {
			if other := d.files[key]; other != nil {
				return nil, file.Locate(key, fmt.Errorf("it is also in %s", other.Place(key)))
			}
			d.set[key], d.files[key] = file.Set[key], file
		}
	}
	return d, nil
}

// parseDefinitions takes an export as it is: ${NAME} there is no variable, and one bad item does not hide the others.
func parseDefinitions(label, name string, content []byte, getenv func(string) (string, bool)) (*ruleset.File, error) {
	if !ruleset.IsExport(content) {
		return ruleset.Parse(label, name, content, getenv)
	}
	set, err := ruleset.ParseExport(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", label, err)
	}
	return &ruleset.File{Path: label, Set: set}, nil
}

// kettleDefinitions makes a rule of a transformation.
func kettleDefinitions(path, id string, params map[string]string) (*ruleset.File, error) {
	loaded, err := kettle.Load(path, params)
	if err != nil {
		return nil, err
	}
	text := loaded.Steps[loaded.Start].Rule
	if text == nil {
		return nil, fmt.Errorf("%s is a job, which a daemon does not run; use runnel run, or import its transformations", path)
	}
	rule, err := props.Parse(text)
	if err != nil {
		return nil, err
	}
	rule["id"] = props.JSON(id)
	return &ruleset.File{Path: path, Set: ruleset.Set{{Kind: ruleset.Rule, Name: id}: string(props.JSON(rule))}}, nil
}

// locate names an item, and its file if it has one.
func (d *definitions) locate(key ruleset.Key, err error) error {
	if file := d.files[key]; file != nil && file.Path != inline {
		return file.Locate(key, err)
	}
	return fmt.Errorf("%v: %w", key, err)
}
