package rest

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

// oauth keeps a token, which is the JSON object that a server answers with, and makes an action's headers from it.
type oauth struct {
	access, refresh *grant
	lifetime        *template.Template
	templates       headerTemplates

	token props.Set
	// signed is nil while a new token is needed.
	signed http.Header
	// renewal is zero for a token that lasts until it is refused.
	renewal time.Time
	// missing notes that a template has printed a value that the token lacks.
	missing bool
}

type headerTemplates map[string]*template.Template

type grantConfig struct {
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
	Body    string            `json:"body"`
	Expire  json.RawMessage   `json:"expire"`
}

// grant is a request for a token.
type grant struct {
	*endpoint
	headers headerTemplates
	body    *template.Template
}

// parseOAuth returns nil if there is no URL to ask, as when a form was left blank.
func parseOAuth(set props.Set, headers map[string]string) (*oauth, error) {
	var given struct {
		Access  props.Set `json:"access"`
		Refresh props.Set `json:"refresh"`
	}
	var access, refresh grantConfig
	err := cmp.Or(props.Decode(set, &given), props.Decode(given.Access, &access), props.Decode(given.Refresh, &refresh))
	if err == nil && access.URL == "" && refresh.URL == "" {
		return nil, nil
	}
	o := new(oauth)
	if err == nil {
		err = o.parse(&access, &refresh, headers)
	}
	if err != nil {
		return nil, fmt.Errorf("oAuth: %w", err)
	}
	return o, nil
}

func (o *oauth) parse(access, refresh *grantConfig, headers map[string]string) (err error) {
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

func (o *oauth) parseGrant(c *grantConfig) (g *grant, err error) {
	if strings.Contains(c.URL, "{{") {
		return nil, errors.New("url: it cannot be a template")
	}
	g = new(grant)
	if g.endpoint, err = parseEndpoint(c.URL); err != nil {
		return nil, err
	}
	if g.headers, err = o.parseHeaders(c.Headers); err != nil {
		return nil, err
	}
	g.body, err = template.Parse("body", c.Body, o.noting(template.PrintData))
	return g, err
}

func (o *oauth) parseHeaders(headers map[string]string) (parsed headerTemplates, err error) {
	parsed = headerTemplates{}
	for name, text := range headers {
		if parsed[name], err = parseHeader(name, text, o.noting(printInHeader)); err != nil {
			return nil, err
		}
	}
	return parsed, nil
}

func (o *oauth) noting(print template.Printer) template.Printer {
	return func(dst []byte, v value.Value) []byte {
		o.missing = o.missing || v.IsNull()
		return print(dst, v)
	}
}

// render runs a template over the token. The template's own error could quote that, and is left out.
func (o *oauth) render(t *template.Template) (text string, ok bool) {
	const depth = 128
	arena := new(value.Arena)
	token, err := value.ParseJSON(props.JSON(o.token), depth, arena)
	if o.missing = false; err != nil {
		return "", false
	}
	rendered, err := t.Append(nil, token, arena)
	return string(rendered), err == nil && !o.missing
}

func (o *oauth) renderHeaders(templates headerTemplates) (http.Header, error) {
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

func (o *oauth) expire() { o.signed = nil }

// headers returns the action's headers, after getting a token if half of the last one's time is over.
func (o *oauth) headers(ctx context.Context, callerOf func(*endpoint) *caller) (_ http.Header, err error) {
	if o.signed != nil && (o.renewal.IsZero() || time.Now().Before(o.renewal)) {
		return o.signed, nil
	}
	o.expire()
	if o.refresh != nil && o.token != nil {
		err = o.ask(ctx, o.refresh, callerOf(o.refresh.endpoint))
	}
	// A server that asks for a pause, or is out of reach, has not turned the refresh token down.
	if o.signed == nil && (err == nil || errors.Is(err, errNoToken)) {
		err = o.ask(ctx, o.access, callerOf(o.access.endpoint))
	}
	if err != nil {
		return nil, fmt.Errorf("oAuth: %w", err)
	}
	return o.signed, nil
}

var errNoToken = errors.New("no usable token")

// ask never shows a reply's body, which may hold a token, and never blames the row.
func (o *oauth) ask(ctx context.Context, g *grant, server *caller) error {
	header := g.header.Clone()
	header.Set("Content-Type", contentTypes["json"])
	own, err := o.renderHeaders(g.headers)
	body, ok := o.render(g.body)
	if maps.Copy(header, own); err != nil || !ok {
		return fmt.Errorf("%w: the request for one names a value that the last one lacks", errNoToken)
	}
	resource, _, _ := strings.Cut(g.resource, "#")
	answer, err := server.call(ctx, http.MethodPost, resource, header, []byte(body))
	if err != nil {
		return errors.New(g.origin + ": " + secretsOf(g.origin+resource, header, nil).hide(err.Error()))
	}
	token, err := props.Parse(answer.body)
	switch failure := fmt.Errorf("%s answered %s", g.origin, answer.statusLine()); {
	case answer.status/100 == 5 || answer.status == http.StatusTooManyRequests:
		return answer.obey(failure)
	case !answer.succeeded():
		return fmt.Errorf("%w: %w", errNoToken, failure)
	case err != nil:
		return fmt.Errorf("%w: %w, but not with a JSON object", errNoToken, failure)
	}
	o.token = token.Over(o.token) // a refresh need not repeat the refresh token
	if o.signed, err = o.renderHeaders(o.templates); err != nil {
		return fmt.Errorf("%w: %w", errNoToken, err)
	}
	lifetime, _ := o.render(o.lifetime)
	o.renewal = time.Time{}
	if seconds, _ := strconv.ParseUint(lifetime, 10, 32); seconds > 0 {
		o.renewal = time.Now().Add(time.Duration(seconds) * time.Second / 2)
	}
	return nil
}
