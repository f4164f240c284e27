package client

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"runnel/internal/config"
	"runnel/internal/textfile"
)

// ServiceDir has the settings of the packaged service.
const ServiceDir = "/etc/runnel"

// Target is what the flags say of where the daemon is. Variables and then its settings fill in the rest.
type Target struct {
	URL, TokenFile, CACert, Config string
	Getenv                         func(string) string
	ServiceDir                     string
}

// Address returns the URL that the user named, or "".
func (t *Target) Address() string { return cmp.Or(t.URL, t.Getenv("RUNNEL_URL")) }

// Settings returns the daemon's settings, as far as this user can read them.
func (t *Target) Settings() (*config.Config, error) {
	file, getenv := cmp.Or(t.Config, t.Getenv("RUNNEL_CONFIG")), t.Getenv
	// The service's token is not for a daemon at some other address.
	if service := filepath.Join(t.ServiceDir, "runnel.yaml"); file == "" && t.Address() == "" {
		if _, err := os.ReadFile(service); err == nil {
			secrets := readVariables(filepath.Join(t.ServiceDir, "runnel.env"))
			file, getenv = service, func(name string) string { return cmp.Or(t.Getenv(name), secrets[name]) }
		}
	}
	settings, err := config.Load(file, getenv, nil)
	if settings == nil {
		return nil, err
	}
	return settings, nil // they may seem not to go together, since the daemon has secrets that this user lacks
}

// readVariables reads the NAME=value lines of a systemd EnvironmentFile, if that is allowed.
func readVariables(path string) map[string]string {
	content, _ := os.ReadFile(path)
	variables := map[string]string{}
	for line := range strings.Lines(string(textfile.Decode(content))) {
		name, text, _ := strings.Cut(line, "=")
		if text = strings.TrimSpace(text); len(text) > 1 && (text[0] == '"' || text[0] == '\'') && text[0] == text[len(text)-1] {
			text = text[1 : len(text)-1]
		}
		variables[strings.TrimSpace(name)] = text
	}
	return variables
}

// Client returns a client of the daemon. It does not connect yet.
func (t *Target) Client() (*Client, error) {
	settings, err := t.Settings()
	if err != nil {
		return nil, err
	}
	token, err := t.token(settings)
	if err != nil {
		return nil, err
	}
	authority := cmp.Or(t.CACert, t.Getenv("RUNNEL_CACERT"))
	address, err := parseAddress(cmp.Or(t.Address(), localAddress(settings.Listen)), authority != "" || t.Address() == "" && settings.TLSCert != "")
	if err != nil {
		return nil, err
	}
	trust := &tls.Config{MinVersion: tls.VersionTLS12}
	if t.Address() == "" {
		trustOwn(trust, settings.TLSCert, address.Hostname())
	}
	if authority != "" {
		content, err := os.ReadFile(authority)
		if err != nil {
			return nil, err
		} else if trust.RootCAs = x509.NewCertPool(); !trust.RootCAs.AppendCertsFromPEM(textfile.Decode(content)) {
			return nil, fmt.Errorf("%s holds no certificate in PEM form", authority)
		}
	}
	return newClient(strings.TrimSuffix(address.String(), "/"), token, trust), nil
}

func (t *Target) token(settings *config.Config) (string, error) {
	token := settings.Token
	if path := cmp.Or(t.TokenFile, t.Getenv("RUNNEL_TOKEN_FILE")); t.TokenFile != "" || path != "" && t.Getenv("RUNNEL_TOKEN") == "" {
		content, err := os.ReadFile(path)
		if err != nil {
			// Without the name, which may be the token itself, given by mistake.
			return "", fmt.Errorf("the token file cannot be read: %w", errors.Unwrap(err))
		}
		token = strings.TrimSpace(string(textfile.Decode(content)))
	}
	if strings.ContainsFunc(token, unicode.IsControl) {
		return "", errors.New("the token must be one line of text")
	}
	return token, nil
}

// localAddress returns where this machine reaches a listener.
func localAddress(listen string) string {
	if host, port, err := net.SplitHostPort(listen); err == nil && (host == "" || net.ParseIP(host).IsUnspecified()) {
		return net.JoinHostPort("127.0.0.1", port)
	}
	return listen
}

// parseAddress never quotes the text, in which a user may have put a secret.
func parseAddress(text string, secure bool) (*url.URL, error) {
	hasScheme := strings.Contains(text, "://")
	if !hasScheme {
		text = map[bool]string{false: "http://", true: "https://"}[secure] + text
	}
	address, err := url.Parse(text)
	switch {
	case err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https":
		return nil, errors.New("the daemon's address must be host:port, or a URL such as https://gateway:9081")
	case address.User != nil || address.RawQuery != "" || address.Fragment != "":
		return nil, errors.New("the daemon's URL cannot have a user or a query; for a token set RUNNEL_TOKEN or give --token-file")
	case !hasScheme && address.Port() == "":
		_, port, _ := net.SplitHostPort(config.Default().Listen)
		address.Host = net.JoinHostPort(address.Hostname(), port)
	}
	return address, nil
}

// trustOwn trusts the certificate in the daemon's settings, which seldom names the loopback address.
func trustOwn(trust *tls.Config, path, host string) {
	content, _ := os.ReadFile(path)
	block, rest := pem.Decode(content)
	for block != nil && block.Type != "CERTIFICATE" {
		block, rest = pem.Decode(rest)
	}
	if block == nil {
		return
	}
	certificate, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return
	}
	trust.RootCAs = x509.NewCertPool()
	trust.RootCAs.AddCert(certificate)
	switch {
	case certificate.VerifyHostname(host) == nil:
	case len(certificate.DNSNames) > 0:
		trust.ServerName = strings.Replace(certificate.DNSNames[0], "*", "runnel", 1)
	case len(certificate.IPAddresses) > 0:
		trust.ServerName = certificate.IPAddresses[0].String()
	}
}
