// Package tlsconf holds the TLS properties that every connector has as a client.
package tlsconf

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"os"

	"runnel/internal/props"
)

// Settings are embedded in a connector's properties. Once checked, equal ones can share connections.
type Settings struct {
	RootCAPath           string `json:"rootCaPath"`
	RootCARaw            string `json:"rootCARaw"`
	CertificationPath    string `json:"certificationPath"`
	CertificationRaw     string `json:"certificationRaw"`
	PrivateKeyPath       string `json:"privateKeyPath"`
	PrivateKeyRaw        string `json:"privateKeyRaw"`
	InsecureSkipVerify   bool   `json:"insecureSkipVerify"`
	TLSMinVersion        string `json:"tlsMinVersion"`
	RenegotiationSupport string `json:"renegotiationSupport"`

	_ struct{} `ignore:"tls"`
	_ struct{} `refuse:"decrypt"`
}

// Check validates the settings and fills in the defaults.
func (s *Settings) Check() error {
	err := cmp.Or(
		props.Choose("tlsMinVersion", &s.TLSMinVersion, "tls1.2", "tls1.3", "tls1.1", "tls1.0"),
		props.Choose("renegotiationSupport", &s.RenegotiationSupport, "never", "once", "freely"),
	)
	if err == nil {
		_, err = s.Load()
	}
	return err
}

// Load reads the certificates. Calling it for each connection means that renewed ones are picked up.
func (s *Settings) Load() (*tls.Config, error) {
	config := &tls.Config{
		InsecureSkipVerify: s.InsecureSkipVerify, //nolint:gosec // the user's explicit choice
		MinVersion: map[string]uint16{
			"tls1.0": tls.VersionTLS10, "tls1.1": tls.VersionTLS11, "tls1.2": tls.VersionTLS12, "tls1.3": tls.VersionTLS13,
		}[s.TLSMinVersion],
		Renegotiation: map[string]tls.RenegotiationSupport{"once": tls.RenegotiateOnceAsClient, "freely": tls.RenegotiateFreelyAsClient}[s.RenegotiationSupport],
	}
	authority, errAuthority := readPEM("rootCaPath", s.RootCAPath, s.RootCARaw)
	certificate, errCertificate := readPEM("certificationPath", s.CertificationPath, s.CertificationRaw)
	key, errKey := readPEM("privateKeyPath", s.PrivateKeyPath, s.PrivateKeyRaw)
	if err := cmp.Or(errAuthority, errCertificate, errKey); err != nil {
		return nil, err
	}
	if authority != nil {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authority) {
			return nil, errors.New("the root CA holds no certificate in PEM form")
		}
	}
	if certificate != nil || key != nil {
		pair, err := tls.X509KeyPair(certificate, key)
		if err != nil {
			return nil, fmt.Errorf("the client's certificate and private key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// readPEM returns the text given in place, in base64 or not, or else the file, or else nil.
func readPEM(name, path, raw string) ([]byte, error) {
	const largest = 1 << 20
	if raw != "" {
		if decoded, err := base64.StdEncoding.DecodeString(raw); err == nil {
			return decoded, nil
		}
		return []byte(raw), nil
	}
	if path == "" {
		return nil, nil
	}
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > largest) {
		return nil, fmt.Errorf("%s: %s is not a PEM file", name, path)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return content, nil
}
