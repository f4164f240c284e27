package mqttconn

import (
	"context"
	"fmt"
	"slices"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"
)

// subscribe brings the broker's subscriptions in line with the subscribers, and reports whether it refused any.
func (s *session) subscribe(ctx context.Context, live *connection, isNewConnection bool) (refused bool, err error) {
	s.mu.Lock()
	adjusted := s.adjusted
	s.adjusted = make(chan struct{})
	s.mu.Unlock()
	defer close(adjusted)
	if s.suspended.Load() {
		return false, nil
	}
	// All requests go out together: until the last is handled, old and new filters overlap and may each bring a copy.
	groups := s.filterGroups()
	var added []filterGroup
	for _, group := range groups {
		if s.expect(group, isNewConnection && !live.wire.sessionPresent.Load()) {
			s.subscribed[group.filter], added = true, append(added, group)
		}
	}
	var removed []string
	for filter := range s.subscribed {
		if !slices.ContainsFunc(groups, func(group filterGroup) bool { return group.filter == filter }) {
			removed = append(removed, filter)
		}
	}
	tokens, err := live.request(ctx, len(added)+len(removed), func(i int) paho.Token {
		if i < len(added) {
			return live.client.Subscribe(added[i].filter, added[i].qos, nil)
		}
		return live.client.Unsubscribe(removed[i-len(added)])
	})
	for i := 0; i < len(tokens) && err == nil; i++ {
		err = live.wait(ctx, tokens[i])
	}
	if err != nil {
		return false, err
	}
	for _, filter := range removed {
		delete(s.subscribed, filter)
	}
	s.routing.Lock()
	defer s.routing.Unlock()
	for i, group := range added {
		var refusal error
		for _, code := range tokens[i].(*paho.SubscribeToken).Result() {
			if code > 2 {
				refusal, refused = fmt.Errorf("%s refused the subscription to %s", live.config.Server, group.filter), true
			}
		}
		for _, member := range group.members {
			member.conclude(refusal)
		}
	}
	return refused, nil
}

// conclude records the outcome of subscribing. The caller holds routing.
func (s *subscriber) conclude(refusal error) {
	s.refusal, s.active, s.fresh = refusal, refusal == nil, s.fresh && refusal != nil
	s.settle()
}

// filterGroups returns what to subscribe to. A shared subscription cannot be merged with a filter
// that overlaps it, and nothing tells their copies of a message apart, so it is refused.
func (s *session) filterGroups() (accepted []filterGroup) {
	s.routing.Lock()
	defer s.routing.Unlock()
	groups := disjoint(s.subscribers)
	slices.SortFunc(groups, sharedLast)
	for _, group := range groups {
		rival := slices.IndexFunc(accepted, func(other filterGroup) bool { return Overlap(unshared(group.filter), unshared(other.filter)) })
		if rival < 0 {
			accepted = append(accepted, group)
			continue
		}
		for _, member := range group.members {
			member.match, member.matched = "", nil
			member.conclude(fmt.Errorf("%s overlaps %s, so it needs a clientid of its own", group.filter, accepted[rival].filter))
		}
	}
	return accepted
}

// expect reports whether a group must be subscribed to. That brings the retained
// messages again, which are news only to a new stream, or after the broker forgot us.
func (s *session) expect(group filterGroup, forgotten bool) bool {
	s.routing.Lock()
	defer s.routing.Unlock()
	if s.subscribed[group.filter] && !slices.ContainsFunc(group.members, func(m *subscriber) bool { return !m.active }) {
		return false
	}
	for _, member := range group.members {
		member.match, member.takesRetained = unshared(member.Filter), member.fresh || forgotten
		member.forgotten = forgotten && !member.fresh
	}
	return true
}

// awaitAdjustment lets the broker catch up with a subscriber's leaving, so that
// what is published afterwards meets no leftover filter and comes once to the others.
func (s *session) awaitAdjustment() {
	s.mu.Lock()
	adjusted, live, persistent := s.adjusted, s.live, s.persistent
	s.mu.Unlock()
	if s.changed.Ring(); live != nil && persistent {
		select {
		case <-adjusted:
		case <-live.lost.Done():
		case <-time.After(farewellTimeout):
		}
	}
}
