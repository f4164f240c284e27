// Package rest is the action that sends each result in an HTTP request.
package rest

import (
	"cmp"
	"fmt"
	"net/http"

	"runnel/internal/httpconn"
	"runnel/internal/outbox"
	"runnel/internal/props"
	"runnel/internal/tlsconf"
	"runnel/sinks"
)

type config struct {
	outbox.Config
	tlsconf.Settings
	URL           string               `json:"url" required:"true" syntax:"template" doc:"Up to 8 KiB. The path and the query can be templates. user:password@ is sent as basic authentication."`
	Method        string               `json:"method" default:"GET" choices:"GET POST PUT PATCH DELETE HEAD" doc:"The method of each request."`
	BodyType      string               `json:"bodyType" choices:"json text html xml javascript form formdata binary none" doc:"Sets the Content-Type; none for GET and HEAD, or else json, if it is not given. form sends each row as a web form, formdata uploads the result as a file named by the time in Unix ms, and none sends no body."`
	Headers       map[string]string    `json:"headers" syntax:"template" doc:"Names and values. A value can be a template, except for Host."`
	FormData      map[string]string    `json:"formData" syntax:"template" doc:"For formdata: more fields, whose values can be templates."`
	FileFieldName string               `json:"fileFieldName" doc:"For formdata: the field of the file."`
	Timeout       props.Duration       `json:"timeout" default:"5s" doc:"For a request and its reply. 0 means 5 minutes."`
	DebugResp     bool                 `json:"debugResp" doc:"Log the status and the first 4 KiB of each reply."`
	ResponseType  string               `json:"responseType" default:"code" choices:"code" doc:"A reply is judged by its status code."`
	OAuth         httpconn.OAuthConfig `json:"oAuth" doc:"How to get a token, which the templates in headers then read."`

	_ struct{} `amend:"compression" doc:"How each body is compressed. gzip and zstd also set Content-Encoding. With formdata, only the file is compressed and the header is not set."`
	_ struct{} `ignore:"body incremental"`

	endpoint *httpconn.Endpoint
	layout   *layout
	oauth    *httpconn.OAuth
	// packing is the compression. It is done when sending, so that a backlog always fits its Content-Encoding.
	packing string
}

// Type declares the action.
func Type(shared *httpconn.Pool, budget *outbox.Budget) sinks.Type {
	check := func(set props.Set) (*sinks.Action, error) {
		c := new(config)
		if err := props.Decode(set, c); err != nil {
			return nil, err
		}
		if err := c.check(); err != nil {
			return nil, err
		}
		action, err := budget.NewAction(&c.Config, c.layout.template(), func(env sinks.Env) outbox.Target { return newTarget(c, shared, env) })
		c.packing, c.Compression = c.Compression, ""
		return action, err
	}
	return sinks.Type{Name: "rest", Doc: "Sends each result in an HTTP request.", Declaration: props.Declared[config](), Check: check}
}

func (c *config) check() (err error) {
	if err = cmp.Or(c.checkBody(), c.Check()); err != nil {
		return err
	}
	if c.endpoint, err = httpconn.ParseEndpoint(c.URL); err != nil {
		return err
	}
	if c.oauth, err = httpconn.ParseOAuth(&c.OAuth, c.Headers); err != nil {
		return err
	}
	if c.oauth != nil {
		c.Headers = nil // their templates read the token
	}
	c.layout, err = newLayout(c.endpoint.Resource, c.Headers, c.FormData)
	return err
}

func (c *config) checkBody() error {
	if c.Method == http.MethodGet || c.Method == http.MethodHead {
		c.BodyType = cmp.Or(c.BodyType, bodyNone)
	}
	c.BodyType = cmp.Or(c.BodyType, "json")
	if c.BodyType != bodyMultipart {
		c.FormData = nil
	}
	needed := neededFormats[c.BodyType]
	if c.Format.Format = cmp.Or(c.Format.Format, needed); needed != "" && c.Format.Format != needed {
		return fmt.Errorf("format must be %s if bodyType is %s", needed, c.BodyType)
	}
	return nil
}
