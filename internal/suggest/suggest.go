// Package suggest finds the known name that a misspelt one most likely meant.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longestName bounds the work: nothing longer is a slip of the finger.
const longestName = 128

// Nearest returns the known name closest to name, or "" when none is close.
func Nearest(name string, known []string) string {
	if len(name) > longestName {
		return ""
	}
	best, bestDistance := "", max(2, len(name)/2)+1
	for _, candidate := range known {
		distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
		if distance < bestDistance || distance == bestDistance && candidate < best {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

// Hint returns the end of a message about an unknown name: the nearest known
// name, or all of them when they are few and none is near.
func Hint(name string, known []string) string {
	if nearest := Nearest(name, known); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	if len(known) > 0 && len(known) <= 10 {
		return "; known: " + strings.Join(known, ", ")
	}
	return ""
}
