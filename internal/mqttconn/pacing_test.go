package mqttconn

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestWhenAReadIsFollowedByAPause(t *testing.T) {
	for name, c := range map[string]struct {
		gap, paused, want time.Duration
		received          int
		wrote             bool
	}{
		"close together":        {gap: time.Millisecond, received: 100, want: longestPause},
		"far apart":             {gap: longestPause, received: 100},
		"the pause paid":        {gap: longestPause, paused: longestPause, received: 100, want: longestPause},
		"the pause was in vain": {gap: 2 * longestPause, paused: longestPause, received: 100},
		"a fast flow":           {gap: time.Millisecond, received: enoughToRead/4 - 1, want: 4 * time.Millisecond},
		"acknowledging":         {gap: time.Millisecond, received: 100, wrote: true},
	} {
		now := time.Now()
		s := &pacedSocket{pause: c.paused, received: c.received, emptied: now.Add(-c.gap)}
		s.wrote.Store(c.wrote)
		s.planPause(now)
		assert.Equal(t, c.want, s.pause, name)
	}
}
