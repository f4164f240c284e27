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
)

// Settings are embedded in a connector's properties. Once checked, equal ones can share connections.
type Settings struct {
	_ struct{} `group:"TLS"`

	RootCAPath           string `json:"rootCaPath" doc:"The PEM file of the authority that signed the server's certificate. The default is the system's roots."`
	RootCARaw            string `json:"rootCARaw" doc:"That PEM text in place, plain or in base64. It wins over the file."`
	CertificationPath    string `json:"certificationPath" doc:"The PEM file of the client's certificate."`
	CertificationRaw     string `json:"certificationRaw" doc:"That PEM text in place, plain or in base64. It wins over the file."`
	PrivateKeyPath       string `json:"privateKeyPath" doc:"The PEM file of the client's key."`
	PrivateKeyRaw        string `json:"privateKeyRaw" doc:"That PEM text in place, plain or in base64. It wins over the file."`
	InsecureSkipVerify   bool   `json:"insecureSkipVerify" doc:"Accept any certificate from the server."`
	TLSMinVersion        string `json:"tlsMinVersion" default:"tls1.2" choices:"tls1.0 tls1.1 tls1.2 tls1.3" doc:"The oldest version of TLS to accept."`
	RenegotiationSupport string `json:"renegotiationSupport" default:"never" choices:"never once freely" doc:"How often the server may renegotiate."`

	_ struct{} `ignore:"tls"`
	_ struct{} `refuse:"decrypt"`
}

// Check validates the certificates.
func (s *Settings) Check() error {
	_, err := s.Load()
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
