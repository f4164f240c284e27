// Package clock knows about gateways that boot without the time.
package clock

import "time"

// IsSet reports whether a reading of the clock can be true. No Runnel ran before 2026.
func IsSet(reading time.Time) bool { return reading.Unix() >= 1767225600 }
