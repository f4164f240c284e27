// Package httppush is the source whose messages are the bodies of HTTP requests.
package httppush

import (
	"errors"
	"log/slog"
	"net/http"
	"strings"

	"runnel/internal/props"
	"runnel/sources"
	"runnel/sql"
)

// Options are the daemon's settings for all such streams.
type Options struct {
	Address, Token, TLSCert, TLSKey string
	MaxPayload                      int64
	Log                             *slog.Logger
}

type settings struct {
	Method string `json:"method" default:"POST" choices:"POST PUT" doc:"The method that senders use."`

	_ struct{} `ignore:"bufferLength concurrency"`
	_ struct{} `refuse:"decompression interval sendInterval mergeField merger payloadField payloadBatchField payloadFormat"`
}

func parse(set props.Set) (*settings, error) {
	s := new(settings)
	return s, props.Decode(set, s)
}

// Type declares the source.
func Type(options Options) sources.Type {
	shared := &server{Options: options, endpoints: map[string]*endpoint{}, largeBodies: make(chan struct{}, mostLargeBodies)}
	return sources.Type{
		Name: "httppush", Declaration: props.Declared[settings](), Inherit: props.Set.Over,
		Doc: "Takes the body of each HTTP request as a message.", DatasourceDoc: "The path that requests are sent to, such as /api/data.",
		Defaults: props.Set{"method": props.JSON(http.MethodPost)},
		CheckSettings: func(set props.Set) error {
			_, err := parse(set)
			return err
		},
		Check: func(stream *sql.Stream, set props.Set) (sources.Starter, error) {
			path := stream.Options.Datasource
			s, err := parse(set)
			if err == nil && (!strings.HasPrefix(path, "/") || strings.ContainsAny(path, "?#")) {
				err = errors.New(`DATASOURCE: expected a path, such as "/api/data"`)
			}
			return func(to sources.Receiver, _ bool) sources.Source {
				return shared.add(&endpoint{server: shared, stream: stream.Name, method: s.Method, path: path, to: to})
			}, err
		},
	}
}
