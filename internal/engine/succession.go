package engine

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"runnel/internal/props"
)

var errAmbiguousMove = errors.New("several actions of this type have left or joined a server, so it is unclear whose backlog and secrets it takes; " +
	"move, add or remove one at a time")

// serverPart is the start of a URL, up to its path.
var serverPart = regexp.MustCompile(`^([^/]*//)?([^/?#]*@)?([^/?#]*)`)

// destination is where an action sends.
type destination struct {
	actionDef
	// server is its host or named connection, and place its URL, path or topic.
	server, place string
}

func destinations(actions []actionDef) (list []destination) {
	for _, a := range actions {
		a.props = a.props.Masked()
		address, _ := a.props.Split([]string{"server", "url"})
		selector, _ := a.props.Split([]string{"connectionSelector"})
		place, _ := a.props.Split([]string{"url", "path", "topic"})
		d := destination{actionDef: a, server: string(props.JSON(selector)), place: string(props.JSON(place))}
		for name := range address {
			parts := serverPart.FindStringSubmatch(address.Text(name))
			d.server += strings.ToLower(parts[1] + parts[3])
		}
		list = append(list, d)
	}
	return list
}

// likeness counts the properties that are the same, the place as more than all of them, and a node's name as more still.
func (d *destination) likeness(other *destination) (score int) {
	for name, given := range d.props {
		if bytes.Equal(given, other.props[name]) {
			score++
		}
	}
	if d.node != "" && d.node == other.node {
		score += 1 << 21
	}
	if d.place == other.place {
		score += 1 << 20
	}
	return score
}

// predecessors returns for each action the index of the one before that it goes on from, or -1.
// That is the most alike at the same server. One moves to another server only where no other could be meant.
func predecessors(actions, before []destination) ([]int, error) {
	type pair struct{ now, before, likeness int }
	var pairs []pair
	for i := range actions {
		for j := range before {
			if actions[i].typeName == before[j].typeName && actions[i].server == before[j].server {
				pairs = append(pairs, pair{i, j, actions[i].likeness(&before[j])})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(b.likeness, a.likeness) })
	from := slices.Repeat([]int{-1}, len(actions))
	for _, p := range pairs {
		if from[p.now] < 0 && !slices.Contains(from, p.before) {
			from[p.now] = p.before
		}
	}
	for i, a := range actions {
		namesake := slices.IndexFunc(before, func(old destination) bool { return a.node != "" && old.node == a.node && old.typeName == a.typeName })
		if from[i] < 0 && !slices.Contains(from, namesake) {
			from[i] = namesake
		}
	}
	stayed := slices.Clone(from)
	for i, a := range actions {
		for j := 0; stayed[i] < 0 && j < len(before); j++ {
			if before[j].typeName != a.typeName || slices.Contains(stayed, j) {
				continue
			}
			if from[i] >= 0 || slices.Contains(from, j) {
				return nil, a.fault(errAmbiguousMove)
			}
			from[i] = j
		}
	}
	return from, nil
}

// succeed pairs the actions with those of the rule's last version. Each takes over
// its predecessor's secrets where it has masks, and the key of its folder, which it returns.
func (def *definition) succeed(before []actionDef, beforeKeys []string) ([]string, error) {
	actions := def.actions()
	from, err := predecessors(destinations(actions), destinations(before))
	if err != nil {
		return nil, err
	}
	keys := make([]string, len(actions))
	for i, a := range actions {
		var inherited props.Set
		if from[i] >= 0 {
			keys[i], inherited = beforeKeys[from[i]], before[from[i]].props
		}
		for n := i; keys[i] == ""; n++ {
			if key := fmt.Sprint(n); !slices.Contains(keys, key) && !slices.Contains(beforeKeys, key) {
				keys[i] = key
			}
		}
		if err := a.props.Unmask(inherited); err != nil {
			return nil, a.fault(err)
		}
	}
	def.rewrite()
	return keys, nil
}
