package main

import (
	"go/build"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// layers are in the order in which imports may run.
var layers = []string{"cmd", "api", "internal/engine", "planner", "operators", "sql"}

// sourceImports returns the imports of each package's source, without its tests.
func sourceImports(t *testing.T) map[string][]string {
	imports := map[string][]string{}
	require.NoError(t, filepath.WalkDir("../..", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if slices.Contains([]string{".git", "testdata", "node_modules"}, entry.Name()) {
			return filepath.SkipDir
		}
		if pkg, err := build.ImportDir(path, 0); err == nil {
			for _, imported := range pkg.Imports {
				name := strings.TrimPrefix(filepath.ToSlash(path), "../../")
				imports[name] = append(imports[name], strings.TrimPrefix(imported, "runnel/"))
			}
		}
		return nil
	}))
	require.Contains(t, imports["api"], "internal/engine")
	return imports
}

func within(pkg string, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return pkg == dir || strings.HasPrefix(pkg, dir+"/") })
}

func isConnector(pkg string) bool {
	return strings.HasPrefix(pkg, "sources/") || strings.HasPrefix(pkg, "sinks/")
}

func TestImportsRunOneWay(t *testing.T) {
	imports := sourceImports(t)
	layer := func(pkg string) int {
		return slices.IndexFunc(layers, func(dir string) bool { return within(pkg, dir) })
	}
	for pkg, direct := range imports {
		reached := slices.Clone(direct)
		for i := 0; i < len(reached); i++ {
			for _, next := range imports[reached[i]] {
				if !slices.Contains(reached, next) {
					reached = append(reached, next)
				}
			}
		}
		for _, other := range reached {
			assert.False(t, layer(other) >= 0 && layer(other) < layer(pkg), "%s reaches up to %s", pkg, other)
			assert.False(t, isConnector(other) && !within(pkg, "cmd"), "%s reaches the connector %s", pkg, other)
			assert.False(t, within(pkg, "sources", "sinks") && within(other, layers[:5]...), "%s reaches %s", pkg, other)
			assert.NotEqual(t, "internal/testkit", other, pkg)
		}
		for _, other := range direct {
			assert.False(t, within(pkg, "operators", "sql") && within(other, "os", "net", "io/fs", "log"), "%s does I/O with %s", pkg, other)
			assert.False(t, strings.Contains(other, "sqlparser") && pkg != "sql", "%s sees sqlparser", pkg)
		}
	}
}
