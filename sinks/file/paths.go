package file

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"unicode"

	"runnel/internal/fileroot"
	"runnel/internal/template"
	"runnel/sinks"
)

const (
	// longestName leaves room in a file system's 255 bytes for a timestamp and a temporary suffix.
	longestName = 220
	// A longer ending is not taken for an extension.
	longestExtension = 20
	// Past these a value makes one flat name and not a tree of folders.
	mostFolders, longestPath = 16, 2048
)

// paths turns what the path template renders into the paths of files.
type paths struct {
	roots    *fileroot.Roots
	template *template.Template
	// pattern is the template with its fixed folder, dir, made absolute.
	pattern, dir string
	// fixedLength is how much of a rendered path is that folder.
	fixedLength int
	// extension is that of the text after the template's last action.
	extension string
	// hidden says that the user's own file name starts with a dot.
	hidden bool
}

func unsafeInPath(r rune, first bool) bool {
	return r == '.' && first || r == '\\' || r == '%' || unicode.IsControl(r)
}

var printInPath = sinks.PlacePrinter(unsafeInPath)

func newPaths(text string, roots *fileroot.Roots) (*paths, error) {
	parsed, err := template.Parse("path", text, printInPath)
	if err != nil {
		return nil, err
	}
	dir, name := filepath.Split(parsed.Prefix)
	p := &paths{roots: roots, template: parsed, fixedLength: len(dir), hidden: strings.HasPrefix(filepath.Base(text), ".")}
	switch {
	case strings.HasSuffix(text, "/"):
		err = fmt.Errorf("%s is a folder; add the name of a file", text)
	case strings.ContainsRune(text, 0):
		err = errors.New("it contains a NUL character")
	case parsed.Fixed && len(name) > longestName:
		err = fmt.Errorf("the file's name is longer than %d bytes", longestName)
	case parsed.Fixed:
		p.pattern, err = roots.Resolve(parsed.Prefix)
		if info, statErr := os.Stat(p.pattern); err == nil && statErr == nil && !info.Mode().IsRegular() {
			err = fmt.Errorf("%s is not a regular file", p.pattern)
		}
		p.dir = filepath.Dir(p.pattern)
	default:
		p.dir, err = roots.Resolve(dir)
		p.pattern = filepath.Join(p.dir, strings.TrimPrefix(text, dir))
		p.extension = filepath.Ext(text[strings.LastIndex(text, "}}"):])
	}
	if err != nil {
		return nil, fmt.Errorf("path: %w", err)
	}
	return p, nil
}

// clean returns the path for what the template rendered. It lies beneath dir.
func (p *paths) clean(rendered string) string {
	if p.template.Fixed {
		return p.pattern
	}
	folders, name := filepath.Split(rendered[p.fixedLength:])
	if name == "" || name[0] == '.' && !p.hidden {
		name = sinks.MissingName + name // an empty value left only the extension
	}
	if !strings.HasSuffix(name, p.extension) {
		name += p.extension // the template failed part of the way
	}
	segments := append(strings.FieldsFunc(folders, func(r rune) bool { return r == '/' }), name)
	for i, segment := range segments {
		if strings.Trim(segment, ".") == "" {
			segment = "%2E" + segment[1:]
		}
		if segments[i] = segment; len(segment) > longestName {
			segments[i] = hashed(segment, "")
		}
	}
	relative := strings.Join(segments, "/")
	if len(segments) > mostFolders+1 || len(relative) > longestPath {
		relative = hashed(relative, "")
	}
	return filepath.Join(p.dir, relative)
}

// mayGive is false for a path that clean cannot return, which an earlier template must have given.
func (p *paths) mayGive(path string) bool {
	if p.template.Fixed {
		return path == p.pattern
	}
	hasExtension := strings.HasSuffix(path, p.extension) || len(p.extension) > longestExtension
	return hasExtension && strings.HasPrefix(path, strings.TrimSuffix(p.dir, "/")+"/")
}

// detour returns a path straight in dir, for the rows whose own path cannot be used.
func (p *paths) detour(path, owner string) string {
	return filepath.Join(p.dir, hashed(strings.TrimPrefix(strings.TrimPrefix(path, p.dir), "/"), owner))
}

// hashed returns a flat name that fits, and that ends in a hash of the whole and then the extension.
func hashed(relative, salt string) string {
	sum := sha256.Sum256([]byte(salt + relative))
	stem, extension := splitExtension(strings.ReplaceAll(relative, "/", "%2F"))
	ending := fmt.Sprintf("~%x%s", sum[:8], extension)
	return strings.ToValidUTF8(stem[:min(len(stem), longestName-len(ending))], "") + ending
}

// splitExtension keeps .csv.gz together.
func splitExtension(name string) (stem, extension string) {
	extension = filepath.Ext(name)
	inner := filepath.Ext(strings.TrimSuffix(name, extension))
	if (extension == ".gz" || extension == ".zst") && len(inner+extension) <= longestExtension {
		extension = inner + extension
	}
	if len(extension) > longestExtension || extension == name {
		return name, ""
	}
	return strings.TrimSuffix(name, extension), extension
}

// stamped puts Unix milliseconds into a path. They are padded, so that names sort even if the clock says 1970.
func stamped(path, pattern string, stamp int64) string {
	dir, name := filepath.Split(path)
	if pattern == patternPrefix {
		return fmt.Sprintf("%s%013d_%s", dir, stamp, name)
	}
	stem, extension := splitExtension(name)
	return fmt.Sprintf("%s%s_%013d%s", dir, stem, stamp, extension)
}

// claims keeps two actions with different templates from writing to a path that both render.
type claims struct {
	mu     sync.Mutex
	owners map[string]*sink
}

func (c *claims) take(path string, owner *sink) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if other := c.owners[path]; other != nil {
		return fmt.Errorf("rule %s writes to it", other.env.Rule)
	}
	c.owners[path] = owner
	return nil
}

func (c *claims) release(path string, owner *sink) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.owners[path] == owner {
		delete(c.owners, path)
	}
}
