package rest

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"runnel/internal/outbox"
	"runnel/internal/props"
	"runnel/sql/value"
)

const longestRetryAfter = time.Hour

type reply struct {
	status int
	header http.Header
	body   []byte
}

func (r *reply) succeeded() bool { return r.status/100 == 2 }

// refuses reports whether the row is at fault, and not the server or the credentials.
func (r *reply) refuses() bool {
	passing := []int{http.StatusUnauthorized, http.StatusProxyAuthRequired, http.StatusRequestTimeout, http.StatusTooManyRequests}
	return r.status/100 == 4 && !slices.Contains(passing, r.status)
}

func (r *reply) statusLine() string {
	return strings.TrimSpace(fmt.Sprint(r.status, " ", http.StatusText(r.status)))
}

// describe returns the status and the start of the body, less the secrets that a server may echo.
func (r *reply) describe(hidden secrets, limit int) string {
	text := string(r.body)
	if location := r.header.Get("Location"); r.status/100 == 3 && location != "" {
		text = "a redirect that is not followed, to " + props.MaskURL(location)
	}
	text = strings.Join(strings.Fields(hidden.hide(text)), " ")
	return strings.TrimSuffix(r.statusLine()+": "+value.Excerpt(text, limit), ": ")
}

// obey adds the pause that Retry-After asks for, if any.
func (r *reply) obey(err error) error {
	var pause time.Duration
	asked := r.header.Get("Retry-After")
	// ParseUint gives its largest value for a number that is too long, and 0 for a date.
	if seconds, _ := strconv.ParseUint(asked, 10, 32); seconds > 0 {
		pause = time.Duration(seconds) * time.Second
	} else if until, invalid := http.ParseTime(asked); invalid == nil {
		// A gateway's clock may be far off, so the server's own is preferred.
		now, invalid := http.ParseTime(r.header.Get("Date"))
		if invalid != nil {
			now = time.Now()
		}
		pause = until.Sub(now)
	}
	if pause <= 0 {
		return err
	}
	pause = min(pause, longestRetryAfter)
	return &outbox.Pause{Err: fmt.Errorf("%w; it asks for a pause of %v", err, pause.Round(time.Second)), For: pause}
}
