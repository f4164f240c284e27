package rest

import (
	"hash/maphash"
	"net/http"
	"slices"
	"time"
)

const toleratedMisses, mostServed = 3, 1024

var placeSeed = maphash.MakeSeed()

// place stands for the part of a URL by which a server may take or turn down a request.
type place uint64

// placeOf leaves out the query of a templated path, since that often differs for each row.
func (l *layout) placeOf(a address) place {
	if !l.path.Fixed {
		return place(maphash.String(placeSeed, a.text(l.path)))
	}
	return place(maphash.String(placeSeed, l.resource(a)))
}

// isMiss reports whether a status blames the URL, the method or the credentials, more than the body.
func isMiss(status int) bool {
	return status == http.StatusForbidden || status == http.StatusNotFound || status == http.StatusMethodNotAllowed
}

// misses tells a server that turns down everything, so that the backlog is worth keeping, from one bad place among good ones.
type misses struct {
	// count is of the misses in a row that point to the server, and places has the first few at which they were.
	count  int
	places []place
	served map[place]bool
}

// hit notes a reply that is no miss.
func (m *misses) hit(at place) {
	if m.served == nil || len(m.served) >= mostServed {
		m.served = map[place]bool{}
	}
	for _, missed := range m.places {
		delete(m.served, missed)
	}
	m.count, m.places, m.served[at] = 0, m.places[:0], true
}

// miss returns the pause that is to follow, if any. Next has the places of the messages that wait.
func (m *misses) miss(at place, next []place) time.Duration {
	isUntried := func(p place) bool { return !slices.Contains(m.places, p) }
	othersWork := len(m.served) > 0 && !slices.ContainsFunc(m.places, func(p place) bool { return m.served[p] })
	switch {
	case len(m.places) > toleratedMisses:
	case isUntried(at):
		m.places = append(m.places, at)
	case othersWork || slices.ContainsFunc(next, isUntried):
		return 0 // only another place can show who is at fault
	}
	if m.count++; m.count <= toleratedMisses {
		return 0
	}
	return min(time.Second<<min(m.count-toleratedMisses-1, 6), time.Minute)
}
