package cli

import (
	"regexp"
	"slices"
	"strings"
)

var panOption = regexp.MustCompile(`(?s)^[-/]([A-Za-z]{3,})(?:[:=](.*))?$`)

// fromPan respells the options of Kettle's Pan and Kitchen, such as /file:x.ktr and -param:A=1, as flags.
func fromPan(args []string) (flags []string, err error) {
	unsupported := []string{
		"rep", "user", "pass", "dir", "trans", "job", "listdir", "listtrans", "listjobs", "listrep", "exprep", "export",
		"logfile", "log", "listparam", "version",
	}
	for i, arg := range args {
		match := panOption.FindStringSubmatch(arg)
		if arg == "--" {
			return append(flags, args[i:]...), nil
		} else if match == nil {
			flags = append(flags, arg)
			continue
		}
		switch name := strings.ToLower(match[1]); {
		// There never is a repository or a log in memory, layouts are always checked, and the counts are printed anyway.
		case slices.Contains([]string{"norep", "maxloglines", "maxlogtimeout", "safemode", "metrics"}, name):
		case name == "level" && match[2] != "" && !slices.Contains(levels, strings.ToLower(match[2])): // Pan takes it for Basic
		case name == "file" || name == "level" || name == "param":
			if flags = append(flags, "--"+name); len(arg) > len(name)+1 {
				flags = append(flags, match[2])
			}
		case slices.Contains(unsupported, name):
			return nil, usage("Kettle's option " + name + " is not supported")
		default:
			flags = append(flags, arg)
		}
	}
	return flags, nil
}
