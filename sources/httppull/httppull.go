// Package httppull is the source that asks an HTTP server at an interval.
package httppull

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"runnel/internal/httpconn"
	"runnel/internal/props"
	"runnel/internal/template"
	"runnel/internal/tlsconf"
	"runnel/sources"
	"runnel/sql"
	"runnel/sql/value"
)

const (
	bodyNone         = "none"
	shortestInterval = props.Duration(10 * time.Millisecond)
)

type settings struct {
	tlsconf.Settings
	URL          string               `json:"url" default:"http://localhost" syntax:"template" doc:"The server. What follows the host can be a template over states."`
	Method       string               `json:"method" default:"POST" choices:"POST GET PUT PATCH DELETE" doc:"The method of each request."`
	Interval     props.Duration       `json:"interval" default:"10s" doc:"The time between requests, at least 10 ms. The first is made at once."`
	Timeout      props.Duration       `json:"timeout" default:"5s" doc:"For a request and its reply. 0 means 5 minutes."`
	Incremental  bool                 `json:"incremental" doc:"Skip a reply that is the same as the last one."`
	Body         string               `json:"body" doc:"It is sent as written, except with GET."`
	BodyType     string               `json:"bodyType" default:"json" choices:"json text html xml javascript form none" doc:"Sets the Content-Type. none sends no body."`
	Headers      map[string]string    `json:"headers" doc:"Names and values."`
	States       props.Set            `json:"states" doc:"Names and first values. Each takes the last value that a row has under its name, as for /rows?after={{.id}}."`
	ResponseType string               `json:"responseType" default:"code" choices:"code" doc:"A reply is judged by its status code."`
	OAuth        httpconn.OAuthConfig `json:"oAuth" doc:"How to get a token, which the templates in headers then read."`

	_ struct{} `ignore:"bufferLength concurrency debugResp"`
	_ struct{} `refuse:"decompression compression sendInterval mergeField merger payloadField payloadBatchField payloadFormat"`

	endpoint *httpconn.Endpoint
	// path and query are templates over the states.
	path  *template.Template
	query []*template.Template
	oauth *httpconn.OAuth
}

// parse joins the datasource to the url as they are, which is what eKuiper does.
func parse(set props.Set, datasource string) (s *settings, err error) {
	s = new(settings)
	if err = props.Decode(set, s); err != nil {
		return nil, err
	}
	if s.Interval < shortestInterval {
		return nil, errors.New("interval: it must be at least 10 ms")
	}
	if err = cmp.Or(s.Check(), s.parseURL(datasource)); err != nil {
		return nil, err
	}
	if s.oauth, err = httpconn.ParseOAuth(&s.OAuth, s.Headers); err != nil || s.oauth != nil {
		return s, err
	}
	for name, text := range s.Headers {
		if header, err := httpconn.ParseHeader(name, text, httpconn.PrintInHeader); err != nil {
			return nil, err
		} else if !header.Fixed {
			return nil, errors.New("headers." + name + ": a template needs oAuth, whose token it reads")
		}
	}
	return s, nil
}

func (s *settings) parseURL(datasource string) (err error) {
	alone, err := httpconn.ParseEndpoint(s.URL)
	if err != nil {
		return err
	}
	if s.endpoint, err = httpconn.ParseEndpoint(s.URL + datasource); err != nil || s.endpoint.Origin != alone.Origin {
		return errors.New(`DATASOURCE: expected what follows the url, such as "/readings"`)
	}
	if strings.Contains(s.endpoint.Resource, "{{") && len(s.States) == 0 {
		return errors.New("url: a template needs states, which it reads")
	}
	path, parameters := httpconn.SplitURL(s.endpoint.Resource)
	s.path, err = template.Parse("url", path, httpconn.PrintInPath)
	for _, text := range parameters {
		parameter, failure := template.Parse("url", text, httpconn.PrintInQuery)
		s.query, err = append(s.query, parameter), cmp.Or(err, failure)
	}
	return err
}

func (s *settings) resource(states value.Value, arena *value.Arena) (string, error) {
	resource, err := s.path.Append(nil, states, arena)
	resource, separator := httpconn.MendPath(resource), byte('?')
	for i := 0; i < len(s.query) && err == nil; i++ {
		resource, err = s.query[i].Append(append(resource, separator), states, arena)
		separator = '&'
	}
	return string(resource), err
}

// inherit gives a confKey with a server of its own none of the default one's credentials.
func inherit(own, defaults props.Set) props.Set {
	merged := own.Over(defaults)
	mine, errMine := httpconn.ParseEndpoint(merged.Text("url"))
	if theirs, err := httpconn.ParseEndpoint(defaults.Text("url")); err != nil || errMine != nil || mine.Origin != theirs.Origin {
		defaults, _ = defaults.Split([]string{"method", "interval", "timeout", "incremental", "bodyType"})
		return own.Over(defaults)
	}
	return merged
}

// Type declares the source.
func Type(pool *httpconn.Pool, maxPayload int64, jsonDepth int) sources.Type {
	return sources.Type{
		Name: "httppull", Declaration: props.Declared[settings](), Inherit: inherit,
		Doc: "Asks an HTTP server at an interval, and takes each reply as a message.", DatasourceDoc: "What is added to url, such as /readings.",
		Defaults: props.Set{
			"url": props.JSON("http://localhost"), "method": props.JSON("post"), "bodyType": props.JSON("json"),
			"interval": props.JSON("10s"), "timeout": props.JSON("5s"),
		},
		CheckSettings: func(set props.Set) error {
			_, err := parse(set, "")
			return err
		},
		Check: func(stream *sql.Stream, set props.Set) (sources.Starter, error) {
			s, err := parse(set, stream.Options.Datasource)
			return func(to sources.Receiver, _ bool) sources.Source {
				client := pool.NewClient(s.Settings, time.Duration(s.Timeout))
				client.LongestReply = maxPayload
				return sources.StartPump(to, (&poller{settings: s, topic: []byte(stream.Options.Datasource), client: client, jsonDepth: jsonDepth}).run)
			}, err
		},
	}
}
