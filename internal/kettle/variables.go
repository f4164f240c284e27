package kettle

import (
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"runnel/internal/lazy"
)

type variables map[string]string

var (
	reference = lazy.Regexp(`\$\{([^${}]+)\}|%%([^%]+)%%`)
	hexBytes  = lazy.Regexp(`\$\[[[:xdigit:]]{2}(?:,[[:xdigit:]]{2})*\]`)
)

// expand leaves an unknown name as it is.
func (v variables) expand(text string) (string, error) {
	const mostRounds, longest = 50, 1 << 20
	for round := 0; ; round++ {
		before, size := text, len(text)
		text = reference().ReplaceAllStringFunc(text, func(match string) string {
			if given, known := v[strings.Trim(match, "${}%")]; known && size <= longest {
				size += len(given)
				return given
			}
			return match
		})
		if size == len(before) && text == before {
			break
		} else if round == mostRounds || size > longest {
			return "", errors.New("its variables never end")
		}
	}
	return hexBytes().ReplaceAllStringFunc(text, func(match string) string {
		decoded, _ := hex.DecodeString(strings.ReplaceAll(strings.Trim(match, "$[]"), ",", "")) // the pattern has checked it
		return string(decoded)
	}), nil
}

// hostVariables are those that Java gives.
func hostVariables() variables {
	home, _ := os.UserHomeDir() // without one it is empty
	here, _ := os.Getwd()
	return variables{"java.io.tmpdir": os.TempDir(), "user.home": home, "user.dir": here, "file.separator": "/"}
}

// within returns the variables of a file: those inherited, then its parameters' defaults, then what is given.
func (v variables) within(f *file, given variables) variables {
	own := variables{}
	maps.Copy(own, v)
	kind := "Internal.Transformation."
	if f.isJob() {
		kind = "Internal.Job."
	}
	own[kind+"Name"], own[kind+"Filename.Name"] = f.name(), filepath.Base(f.path)
	own[kind+"Filename.Directory"], own["Internal.Entry.Current.Directory"] = f.folder, f.folder
	for _, parameter := range f.parameters() {
		name := parameter.word("name")
		if _, inherited := v[name]; !inherited || parameter.text("default_value") != "" {
			own[name] = parameter.text("default_value")
		}
	}
	maps.Copy(own, given)
	return own
}

var scheme = lazy.Regexp(`^[a-zA-Z][a-zA-Z0-9]*:[/\\]|^(zip|gz|tar|tgz|jar):`)

// localPath takes the spellings of Kettle's virtual file system and of Windows.
func localPath(text string) (string, error) {
	path := strings.ReplaceAll(text, `\`, "/")
	if rest, isURL := strings.CutPrefix(path, "file:"); isURL {
		path = "/" + strings.TrimLeft(rest, "/")
		if decoded, err := url.PathUnescape(path); err == nil {
			path = decoded
		}
	}
	if scheme().MatchString(strings.TrimPrefix(path, "/")) {
		return "", fmt.Errorf("only files of this machine are supported, not one on %s:", strings.Split(strings.TrimPrefix(path, "/"), ":")[0]) //nolint:staticcheck // the colon is the scheme's
	}
	return filepath.Clean(path), nil
}
