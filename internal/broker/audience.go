package broker

import (
	"sync"

	"runnel/internal/mqttconn"
)

// audience remembers for which topics no client has subscribed, since mochi's search costs more than a rule.
type audience struct {
	mu      sync.Mutex
	unheard map[string]bool
}

func (a *audience) forget() {
	a.mu.Lock()
	defer a.mu.Unlock()
	clear(a.unheard)
}

// isUnheard reports whether a topic is an ordinary one that only streams can want.
func (b *Broker) isUnheard(topic []byte) bool {
	const mostTopics, longestKept = 4096, 256
	a := &b.audience
	a.mu.Lock()
	defer a.mu.Unlock()
	unheard, known := a.unheard[string(topic)]
	if known {
		return unheard
	}
	name := string(topic)
	if name[0] != '$' && mqttconn.CheckTopic(name) == nil {
		found := b.server.Topics.Subscribers(name)
		unheard = len(found.Subscriptions)+len(found.Shared) == 0
	}
	if len(a.unheard) == mostTopics {
		clear(a.unheard)
	}
	if len(name) <= longestKept {
		a.unheard[name] = unheard
	}
	return unheard
}
