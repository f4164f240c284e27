package mqttconn

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"runnel/internal/template"
	"runnel/sinks"
)

const (
	longestString = 65535
	// mostLevels is where Mosquitto drops the connection.
	mostLevels = 200
)

// Forbidden reports whether brokers drop a connection for this character in a topic.
func Forbidden(r rune) bool {
	return unicode.IsControl(r) || r >= 0xFDD0 && unicode.Is(unicode.Noncharacter_Code_Point, r)
}

func checkText(topic string) error {
	switch {
	case topic == "":
		return errors.New("the topic is empty")
	case len(topic) > longestString || strings.Count(topic, "/") >= mostLevels:
		return errors.New("the topic is longer than 65,535 bytes or 200 levels")
	case !utf8.ValidString(topic) || strings.ContainsFunc(topic, Forbidden):
		return errors.New("the topic contains a control character or is not UTF-8")
	}
	return nil
}

// CheckTopic refuses a topic that cannot be published to.
func CheckTopic(topic string) error {
	if strings.ContainsAny(topic, "+#") {
		return errors.New("a topic to publish to cannot contain + or #")
	}
	if len(topic) >= 4 && strings.EqualFold(topic[:4], "$SYS") || strings.HasPrefix(topic, "$share/") {
		return errors.New("brokers take no messages on $SYS or $share topics")
	}
	return checkText(topic)
}

// unsafeInTopic keeps a value from making a wildcard, a broker's own topic, or one that gets us disconnected.
func unsafeInTopic(r rune, first bool) bool {
	return r == '+' || r == '#' || r == '$' && first || Forbidden(r)
}

// ParseTopic reads the template of an action's topic.
func ParseTopic(text string) (*template.Template, error) {
	topic, err := template.Parse("topic", text, sinks.PlacePrinter(unsafeInTopic))
	if err != nil {
		return nil, err
	}
	sample := topic.Prefix
	if !topic.Fixed {
		sample = template.Sample(text)
	}
	if err := CheckTopic(sample); err != nil {
		return nil, fmt.Errorf("topic: %w", err)
	}
	return topic, nil
}

// CheckFilter refuses a topic filter that cannot be subscribed to.
func CheckFilter(filter string) error {
	levels := strings.Split(unshared(filter), "/")
	for i, level := range levels {
		if strings.ContainsAny(level, "+#") && level != "+" && (level != "#" || i < len(levels)-1) {
			return errors.New("+ and # must each be a whole level of the topic, and # the last")
		}
	}
	group := strings.TrimSuffix(filter, unshared(filter))
	if filter == "$share" || group != "" && (group == filter || group == "$share//" || strings.ContainsAny(group, "+#")) {
		return errors.New("write $share/group/topic")
	}
	return checkText(filter)
}

// unshared returns a filter without the prefix of a shared subscription.
func unshared(filter string) string {
	if rest, ok := strings.CutPrefix(filter, "$share/"); ok {
		_, rest, _ = strings.Cut(rest, "/")
		return rest
	}
	return strings.TrimPrefix(filter, "$queue/")
}

// Matches reports whether a topic falls under a filter.
func Matches(filter, topic string) bool {
	if strings.HasPrefix(topic, "$") && !strings.HasPrefix(filter, "$") {
		return false
	}
	for {
		want, filterRest, filterGoesOn := strings.Cut(filter, "/")
		have, topicRest, topicGoesOn := strings.Cut(topic, "/")
		switch {
		case want == "#":
			return true
		case want != "+" && want != have:
			return false
		case !filterGoesOn || !topicGoesOn:
			return filterGoesOn == topicGoesOn || filterRest == "#"
		}
		filter, topic = filterRest, topicRest
	}
}

// Overlap reports whether some topic falls under both filters.
func Overlap(a, b string) bool {
	_, overlap := cover(a, b)
	return overlap
}

// cover returns the narrowest filter that includes both, if some topic falls under both.
func cover(a, b string) (both string, overlap bool) {
	if a == b {
		return a, true
	}
	if strings.HasPrefix(a, "$") != strings.HasPrefix(b, "$") || unshared(a) != a || unshared(b) != b {
		return "", false
	}
	left, right := strings.Split(a, "/"), strings.Split(b, "/")
	var levels []string
	for i := 0; i < len(left) || i < len(right); i++ {
		switch {
		case i < len(left) && left[i] == "#" || i < len(right) && right[i] == "#":
			return strings.Join(append(levels, "#"), "/"), true
		case i >= len(left) || i >= len(right) || left[i] != right[i] && left[i] != "+" && right[i] != "+":
			return "", false
		case left[i] == right[i]:
			levels = append(levels, left[i])
		default:
			levels = append(levels, "+")
		}
	}
	return strings.Join(levels, "/"), true
}

// filterGroup is one subscription at the broker, and who needs it.
type filterGroup struct {
	filter  string
	qos     byte
	members []*subscriber
}

// sharedLast orders groups the same way after every restart.
func sharedLast(a, b filterGroup) int {
	prefixSize := func(g filterGroup) int { return len(g.filter) - len(unshared(g.filter)) }
	return cmp.Or(prefixSize(a)-prefixSize(b), strings.Compare(a.filter, b.filter))
}

// disjoint merges the filters that overlap, since a broker may send a copy for each that matches.
func disjoint(subscribers []*subscriber) []filterGroup {
	var groups []filterGroup
	for _, s := range subscribers {
		group := filterGroup{s.Filter, s.QoS, []*subscriber{s}}
		for i := 0; i < len(groups); i++ {
			if both, overlap := cover(group.filter, groups[i].filter); overlap {
				group = filterGroup{both, max(group.qos, groups[i].qos), append(group.members, groups[i].members...)}
				groups, i = slices.Delete(groups, i, i+1), -1
			}
		}
		groups = append(groups, group)
	}
	return groups
}
