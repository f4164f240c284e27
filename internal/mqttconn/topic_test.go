package mqttconn

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMatches(t *testing.T) {
	topics := []string{"a", "a/", "/a", "a/b", "a/b/c", "a//c", "A/b", "ab", "$SYS/b", "a/$b"}
	for filter, want := range map[string]string{
		"a":      "a",
		"a/b":    "a/b",
		"+":      "a ab",
		"a/+":    "a/ a/b a/$b",
		"+/b":    "a/b A/b",
		"/+":     "/a",
		"a/+/c":  "a/b/c a//c",
		"a/#":    "a a/ a/b a/b/c a//c a/$b",
		"a/+/#":  "a/ a/b a/b/c a//c a/$b",
		"#":      "a a/ /a a/b a/b/c a//c A/b ab a/$b",
		"$SYS/#": "$SYS/b",
		"":       "",
	} {
		var matched []string
		for _, topic := range topics {
			if Matches(filter, topic) {
				matched = append(matched, topic)
			}
		}
		assert.Equal(t, want, strings.Join(matched, " "), filter)
	}
}

func TestCheckFilterAndTopic(t *testing.T) {
	for _, filter := range []string{"a", "#", "+/+", "/", "a b/温度", "$SYS/#", "$share/g/#", "$queue/a/+"} {
		assert.NoError(t, CheckFilter(filter), filter)
	}
	unusable := []string{"", "a\x00", "a\u0085", "a\uffff", "\xff", strings.Repeat("a", 65536), strings.Repeat("/", 200), "a/#/b", "a+", "a#"}
	for _, filter := range append(unusable, "$share", "$share/g", "$share/g/", "$share//a", "$share/+/a", "$queue/") {
		assert.Error(t, CheckFilter(filter), "%.20q", filter)
	}
	for _, topic := range []string{"a", "/", "a/$b", "$aws/things/x"} {
		assert.NoError(t, CheckTopic(topic), topic)
	}
	for _, topic := range append(unusable, "a/+", "#", "$SYS/a", "$sys", "$share/g/a") {
		assert.Error(t, CheckTopic(topic), "%.20q", topic)
	}
}

// paths returns every path of up to depth of the levels.
func paths(depth int, levels ...string) []string {
	all := append([]string(nil), levels...)
	if depth > 1 {
		for _, start := range paths(depth-1, levels...) {
			for _, level := range levels {
				all = append(all, start+"/"+level)
			}
		}
	}
	return all
}

func TestCoverAgreesWithMatches(t *testing.T) {
	topics := paths(4, "a", "$b")
	var filters []string
	for _, filter := range paths(3, "a", "$b", "+", "#") {
		if CheckFilter(filter) == nil {
			filters = append(filters, filter)
		}
	}
	for _, a := range filters {
		for _, b := range filters {
			both, overlap := cover(a, b)
			shared := false
			for _, topic := range topics {
				shared = shared || Matches(a, topic) && Matches(b, topic)
				if overlap && (Matches(a, topic) || Matches(b, topic)) {
					require.True(t, Matches(both, topic), "%s, the cover of %s and %s, misses %s", both, a, b, topic)
				}
			}
			require.Equal(t, shared, overlap, "%s and %s", a, b)
		}
	}
}

func TestDisjointMergesWhatACoverComesToOverlap(t *testing.T) {
	var subscribers []*subscriber
	for i, filter := range []string{"c/d", "x", "a/+", "+/b"} {
		subscribers = append(subscribers, &subscriber{Subscription: Subscription{Filter: filter, QoS: byte(2 - min(i, 2))}})
	}
	got := map[string][2]int{}
	for _, group := range disjoint(subscribers) {
		got[group.filter] = [2]int{int(group.qos), len(group.members)}
	}
	assert.Equal(t, map[string][2]int{"+/+": {2, 3}, "x": {1, 1}}, got)
}
