package kafka

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhoseOffsetCounts(t *testing.T) {
	own := place{Next: 100, Tenure: 1, Found: unknown}
	uncommitted := place{Next: 100, Tenure: 1, Found: 120}
	for name, c := range map[string]struct {
		own  place
		last commit
		want bool
	}{
		"the group has forgotten":            {own, commit{offset: unknown}, true},
		"we never had the partition":         {place{Next: unknown}, commit{offset: 50, metadata: metadata(0)}, false},
		"killed before the commit":           {own, commit{offset: 50, metadata: metadata(1)}, true},
		"committed after the rule stopped":   {own, commit{offset: 120, metadata: metadata(1)}, true},
		"and stopped again before a commit":  {uncommitted, commit{offset: 120, metadata: metadata(2)}, true},
		"another daemon has not got as far":  {own, commit{offset: 50, metadata: metadata(2)}, true},
		"another daemon has gone further":    {own, commit{offset: 150, metadata: metadata(2)}, false},
		"a tool has set the group backwards": {own, commit{offset: 50}, false},
	} {
		assert.Equal(t, c.want, keepsOwn(c.own, c.last), name)
	}
}
