package httppush

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"runnel/internal/compress"
	"runnel/internal/journal"
	"runnel/internal/webserver"
)

// Only so many bodies larger than smallBody are read at a time, which bounds memory.
const smallBody, mostLargeBodies = 64 << 10, 4

// scratch is the memory that a request needs.
type scratch struct {
	body  bytes.Buffer
	batch journal.Batch
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// ServeHTTP answers 200 only once the message is in the journal of each stream at its path.
func (s *server) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	status, reason := webserver.Guard(w, request, s.Token)
	if status == 0 {
		status, reason = s.take(w, request)
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, reason) //nolint:gosec // it is plain text, and a sender that has gone will send again
}

func (s *server) take(w http.ResponseWriter, request *http.Request) (status int, reason string) {
	method := strings.ToLower(request.Header.Get("Content-Encoding"))
	if !slices.Contains([]string{"", "identity", "gzip", "zstd"}, method) {
		return http.StatusUnsupportedMediaType, "the Content-Encoding can be gzip or zstd"
	}
	if method != "" || request.ContentLength < 0 || request.ContentLength > smallBody {
		select {
		case s.largeBodies <- struct{}{}:
			defer func() { <-s.largeBodies }()
		case <-request.Context().Done():
			return http.StatusServiceUnavailable, "the request has ended"
		}
	}
	room := scratches.Get().(*scratch)
	defer func() {
		if room.body.Cap() <= 4*smallBody {
			scratches.Put(room)
		}
	}()
	err := s.readBody(w, request, method, &room.body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is larger than limits.payloadSize, %d bytes", s.MaxPayload)
	} else if err != nil {
		return http.StatusBadRequest, "the body cannot be read: " + err.Error()
	}
	return s.append(w, request, room.body.Bytes(), &room.batch)
}

func (s *server) readBody(w http.ResponseWriter, request *http.Request, method string, into *bytes.Buffer) error {
	body, err := compress.NewReader(method, http.MaxBytesReader(w, request.Body, s.MaxPayload))
	if err != nil {
		return err
	}
	defer body.Close()
	into.Reset()
	_, err = into.ReadFrom(http.MaxBytesReader(w, body, s.MaxPayload))
	return err
}

func (s *server) append(w http.ResponseWriter, request *http.Request, payload []byte, batch *journal.Batch) (status int, reason string) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	batch.Reset()
	status, reason = http.StatusNotFound, "no running rule reads a stream at this path"
	for _, e := range s.endpoints {
		switch {
		case e.path != request.URL.Path:
		case e.method == request.Method:
			// As with QoS 1, the reply is a promise, so the journal syncs.
			batch.Add(&journal.Message{Topic: []byte(e.path), Payload: payload, Flags: journal.WithQoS(1)})
			if err := e.to.Append(batch); err != nil {
				w.Header().Set("Retry-After", "5")
				return http.StatusServiceUnavailable, "the journal cannot take it now; send it again"
			}
			status, reason = http.StatusOK, "ok"
		case status != http.StatusOK:
			w.Header().Set("Allow", e.method)
			status, reason = http.StatusMethodNotAllowed, "this path takes "+e.method
		}
	}
	return status, reason
}
