// Package rest is the action that sends each result in an HTTP request.
package rest

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"runnel/internal/httpconn"
	"runnel/internal/outbox"
	"runnel/internal/props"
	"runnel/internal/tlsconf"
	"runnel/sinks"
)

type config struct {
	outbox.Config
	tlsconf.Settings
	URL           string            `json:"url"`
	Method        string            `json:"method"`
	BodyType      string            `json:"bodyType"`
	Headers       map[string]string `json:"headers"`
	FormData      map[string]string `json:"formData"`
	FileFieldName string            `json:"fileFieldName"`
	Timeout       props.Duration    `json:"timeout"`
	DebugResp     bool              `json:"debugResp"`
	ResponseType  string            `json:"responseType"`
	OAuth         props.Set         `json:"oAuth"`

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
		c := &config{Timeout: props.Duration(5 * time.Second)}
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
	return sinks.Type{Name: "rest", Declaration: props.Declared[config](), Check: check}
}

func (c *config) check() (err error) {
	if c.URL == "" {
		return errors.New("url is required")
	}
	if err = cmp.Or(c.checkBody(), props.Choose("responseType", &c.ResponseType, "code"), c.Check()); err != nil {
		return err
	}
	if c.endpoint, err = httpconn.ParseEndpoint(c.URL); err != nil {
		return err
	}
	if c.oauth, err = httpconn.ParseOAuth(c.OAuth, c.Headers); err != nil {
		return err
	}
	if c.oauth != nil {
		c.Headers = nil // their templates read the token
	}
	c.layout, err = newLayout(c.endpoint.Resource, c.Headers, c.FormData)
	return err
}

func (c *config) checkBody() error {
	if err := props.Choose("method", &c.Method, "GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"); err != nil {
		return err
	}
	if c.Method == http.MethodGet || c.Method == http.MethodHead {
		c.BodyType = cmp.Or(c.BodyType, bodyNone)
	}
	if err := props.Choose("bodyType", &c.BodyType, "json", "text", "html", "xml", "javascript", "form", bodyMultipart, "binary", bodyNone); err != nil {
		return err
	}
	if c.BodyType != bodyMultipart {
		c.FormData = nil
	}
	needed := neededFormats[c.BodyType]
	if c.Format.Format = cmp.Or(c.Format.Format, needed); needed != "" && !strings.EqualFold(c.Format.Format, needed) {
		return fmt.Errorf("format must be %s if bodyType is %s", needed, c.BodyType)
	}
	return nil
}
