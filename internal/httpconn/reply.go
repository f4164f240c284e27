package httpconn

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

// Reply is what a server has answered.
type Reply struct {
	Status int
	// Body is valid until the Client's next Call.
	Body []byte
	// Cut says why the Body is not whole, if it is not.
	Cut    error
	header http.Header
}

// Succeeded reports whether the status is 2xx.
func (r *Reply) Succeeded() bool { return r.Status/100 == 2 }

// Refuses reports whether the row is at fault, and not the server or the credentials.
func (r *Reply) Refuses() bool {
	passing := []int{http.StatusUnauthorized, http.StatusProxyAuthRequired, http.StatusRequestTimeout, http.StatusTooManyRequests}
	return r.Status/100 == 4 && !slices.Contains(passing, r.Status)
}

func (r *Reply) statusLine() string {
	return strings.TrimSpace(fmt.Sprint(r.Status, " ", http.StatusText(r.Status)))
}

// Describe returns the status and the start of the body, less the secrets that a server may echo.
func (r *Reply) Describe(hidden Secrets, limit int) string {
	text := string(r.Body)
	if location := r.header.Get("Location"); r.Status/100 == 3 && location != "" {
		text = "a redirect that is not followed, to " + props.MaskURL(location)
	}
	text = strings.Join(strings.Fields(hidden.Hide(text)), " ")
	return strings.TrimSuffix(r.statusLine()+": "+value.Excerpt(text, limit), ": ")
}

// Obey adds the pause that Retry-After asks for, if any.
func (r *Reply) Obey(err error) error {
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
