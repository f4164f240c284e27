// Package etc embeds the examples, so that the demo runs the very files that users read.
package etc

import "embed"

// Examples holds the folder examples: streams as .sql, rules as .json, and flows in a folder of their own.
//
//go:embed examples
var Examples embed.FS
