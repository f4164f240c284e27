// Package bell wakes a goroutine without ever making the caller wait.
package bell

// Bell is received from by the goroutine that waits. Rings that it has not heard yet count as one.
type Bell chan struct{}

// New returns a bell that has not been rung.
func New() Bell { return make(Bell, 1) }

// Ring wakes whoever waits now, or else whoever waits next.
func (b Bell) Ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}
