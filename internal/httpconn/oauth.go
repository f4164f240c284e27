package httpconn

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"

	"runnel/internal/props"
	"runnel/internal/template"
	"runnel/sql/value"
)

// OAuth keeps a token, which is the JSON object that a server answers with, and makes headers from it.
type OAuth struct {
	access, refresh *grant
	lifetime        *template.Template
	templates       headerTemplates

	token props.Set
	// signed is nil while a new token is needed.
	signed http.Header
	// Renewal is zero for a token that lasts until it is refused.
	Renewal time.Time
	// missing notes that a template has printed a value that the token lacks.
	missing bool
}

type headerTemplates map[string]*template.Template

// OAuthConfig holds the properties under "oAuth".
type OAuthConfig struct {
	Access  grantConfig `json:"access" doc:"The request for a token."`
	Refresh grantConfig `json:"refresh" doc:"A request that renews it, if there is one. Its headers and body can read the token."`
}

type grantConfig struct {
	URL     string            `json:"url" doc:"Where it is posted."`
	Headers map[string]string `json:"headers" doc:"Names and values."`
	Body    string            `json:"body" doc:"It is sent as JSON, unless headers has another Content-Type."`
	Expire  json.RawMessage   `json:"expire" doc:"The seconds that the token lasts, or a template such as {{.expires_in}}. Only that of access counts."`
}

// grant is a request for a token.
type grant struct {
	*Endpoint
	headers headerTemplates
	body    *template.Template
}

// ParseOAuth returns nil if there is no URL to ask, as when a form was left blank.
func ParseOAuth(c *OAuthConfig, headers map[string]string) (*OAuth, error) {
	if c.Access.URL == "" && c.Refresh.URL == "" {
		return nil, nil
	}
	o := new(OAuth)
	if err := o.parse(&c.Access, &c.Refresh, headers); err != nil {
		return nil, fmt.Errorf("oAuth: %w", err)
	}
	return o, nil
}

func (o *OAuth) parse(access, refresh *grantConfig, headers map[string]string) (err error) {
	if access.URL == "" {
		return errors.New("access.url is required")
	}
	if o.access, err = o.parseGrant(access); err != nil {
		return fmt.Errorf("access: %w", err)
	}
	if refresh.URL != "" {
		if o.refresh, err = o.parseGrant(refresh); err != nil {
			return fmt.Errorf("refresh: %w", err)
		}
	}
	expire := cmp.Or(props.Set{"": access.Expire}.Text(""), strings.Trim(string(access.Expire), `"`), "0")
	if o.lifetime, err = template.Parse("access.expire", expire, template.PrintData); err != nil {
		return err
	}
	if _, invalid := strconv.ParseUint(expire, 10, 32); o.lifetime.Fixed && invalid != nil {
		return errors.New("access.expire: expected seconds, or a template such as {{.expires_in}}")
	}
	o.templates, err = o.parseHeaders(headers)
	return err
}

func (o *OAuth) parseGrant(c *grantConfig) (g *grant, err error) {
	if strings.Contains(c.URL, "{{") {
		return nil, errors.New("url: it cannot be a template")
	}
	g = new(grant)
	if g.Endpoint, err = ParseEndpoint(c.URL); err != nil {
		return nil, err
	}
	if g.headers, err = o.parseHeaders(c.Headers); err != nil {
		return nil, err
	}
	g.body, err = template.Parse("body", c.Body, o.noting(template.PrintData))
	return g, err
}

func (o *OAuth) parseHeaders(headers map[string]string) (parsed headerTemplates, err error) {
	parsed = headerTemplates{}
	for name, text := range headers {
		if parsed[name], err = ParseHeader(name, text, o.noting(PrintInHeader)); err != nil {
			return nil, err
		}
	}
	return parsed, nil
}

func (o *OAuth) noting(print template.Printer) template.Printer {
	return func(dst []byte, v value.Value) []byte {
		o.missing = o.missing || v.IsNull()
		return print(dst, v)
	}
}

// render runs a template over the token. The template's own error could quote that, and is left out.
func (o *OAuth) render(t *template.Template) (text string, ok bool) {
	const depth = 128
	arena := new(value.Arena)
	token, err := value.ParseJSON(props.JSON(o.token), depth, arena)
	if o.missing = false; err != nil {
		return "", false
	}
	rendered, err := t.Append(nil, token, arena)
	return string(rendered), err == nil && !o.missing
}

func (o *OAuth) renderHeaders(templates headerTemplates) (http.Header, error) {
	header := http.Header{}
	for name, t := range templates {
		text, ok := o.render(t)
		if !ok {
			return nil, fmt.Errorf("the reply lacks what the header %s needs", name)
		}
		header.Set(name, text)
	}
	return header, nil
}

// Expire has the next request get a new token.
func (o *OAuth) Expire() { o.signed = nil }

// Headers returns the headers, after getting a token if half of the last one's time is over.
func (o *OAuth) Headers(ctx context.Context, client *Client) (_ http.Header, err error) {
	if o.signed != nil && (o.Renewal.IsZero() || time.Now().Before(o.Renewal)) {
		return o.signed, nil
	}
	o.Expire()
	if o.refresh != nil && o.token != nil {
		err = o.ask(ctx, o.refresh, client)
	}
	// A server that asks for a pause, or is out of reach, has not turned the refresh token down.
	if o.signed == nil && (err == nil || errors.Is(err, errNoToken)) {
		err = o.ask(ctx, o.access, client)
	}
	if err != nil {
		return nil, fmt.Errorf("oAuth: %w", err)
	}
	return o.signed, nil
}

var errNoToken = errors.New("no usable token")

// ask never shows a reply's body, which may hold a token, and never blames the row.
func (o *OAuth) ask(ctx context.Context, g *grant, client *Client) error {
	header := g.Header.Clone()
	header.Set("Content-Type", ContentTypes["json"])
	own, err := o.renderHeaders(g.headers)
	body, ok := o.render(g.body)
	if maps.Copy(header, own); err != nil || !ok {
		return fmt.Errorf("%w: the request for one names a value that the last one lacks", errNoToken)
	}
	resource, _, _ := strings.Cut(g.Resource, "#")
	answer, err := client.Call(ctx, g.Endpoint, http.MethodPost, resource, header, []byte(body))
	if err != nil {
		return errors.New(g.Origin + ": " + SecretsOf(g.Origin+resource, header, nil).Hide(err.Error()))
	}
	token, err := props.Parse(answer.Body)
	switch failure := fmt.Errorf("%s answered %s", g.Origin, answer.statusLine()); {
	case answer.Status/100 == 5 || answer.Status == http.StatusTooManyRequests:
		return answer.Obey(failure)
	case !answer.Succeeded():
		return fmt.Errorf("%w: %w", errNoToken, failure)
	case err != nil:
		return fmt.Errorf("%w: %w, but not with a JSON object", errNoToken, failure)
	}
	o.token = token.Over(o.token) // a refresh need not repeat the refresh token
	if o.signed, err = o.renderHeaders(o.templates); err != nil {
		return fmt.Errorf("%w: %w", errNoToken, err)
	}
	lifetime, _ := o.render(o.lifetime)
	o.Renewal = time.Time{}
	if seconds, _ := strconv.ParseUint(lifetime, 10, 32); seconds > 0 {
		o.Renewal = time.Now().Add(time.Duration(seconds) * time.Second / 2)
	}
	return nil
}
