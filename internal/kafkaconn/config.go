// Package kafkaconn is what the Kafka source and action share: how to reach a cluster, and whether it can be reached.
package kafkaconn

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"runnel/internal/props"
	"runnel/internal/tlsconf"
	"runnel/sql/value"
)

const (
	defaultPort = "9092"
	dialTimeout = 10 * time.Second
)

// Config holds the properties that say how to connect.
type Config struct {
	_ struct{} `group:"Kafka connection"`

	Brokers      string `json:"brokers" required:"true" doc:"Some of the cluster's brokers, as host:port with commas between."`
	SASLAuthType string `json:"saslAuthType" default:"none" choices:"none plain scram scram-sha-256 scram-sha-512" doc:"How to log in; scram is scram-sha-512."`
	SASLUserName string `json:"saslUserName" doc:"The user to log in as."`
	Password     string `json:"password" doc:"That user's password."`
	ClientID     string `json:"clientId" default:"runnel" doc:"The name that the brokers know this client by in their logs and quotas."`
	TLS          useTLS `json:"tls" doc:"true turns on TLS, as a certificate or insecureSkipVerify also does."`
	// Selector has been resolved by the engine.
	Selector string `json:"connectionSelector" doc:"A named connection, which then decides the brokers, the login and TLS."`
	tlsconf.Settings

	_ struct{} `refuse:"saslPassword"`

	seeds []string
}

// useTLS also takes eKuiper's "default".
type useTLS bool

func (u *useTLS) UnmarshalJSON(text []byte) error {
	switch string(text) {
	case "true", "1", `"default"`:
		*u = true
	case "false", "0", `""`, "null":
	default:
		return errors.New("expected true or false")
	}
	return nil
}

// Check validates the properties and fills in the defaults.
func (c *Config) Check() error {
	for broker := range strings.FieldsFuncSeq(c.Brokers, func(r rune) bool { return r == ',' || r == ' ' }) {
		host, port, err := net.SplitHostPort(broker)
		if err != nil {
			host, port, err = net.SplitHostPort(broker + ":" + defaultPort)
		}
		if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil || host == "" || strings.ContainsAny(host, "/@") {
			return errors.New("brokers: expected host:port, with commas between and no scheme or user")
		}
		c.seeds = append(c.seeds, net.JoinHostPort(host, port))
	}
	switch {
	case len(c.seeds) == 0:
		return errors.New("brokers is required")
	case c.SASLAuthType != "none" && (c.SASLUserName == "" || c.Password == ""):
		return fmt.Errorf("saslAuthType %s needs saslUserName and password", c.SASLAuthType)
	}
	if c.InsecureSkipVerify || cmp.Or(c.RootCAPath, c.RootCARaw, c.CertificationPath, c.CertificationRaw, c.PrivateKeyPath, c.PrivateKeyRaw) != "" {
		c.TLS = true
	}
	return c.Settings.Check()
}

// NewClient returns a client that tells the link of each connection that fails. It is cut off when the context ends.
func (c *Config) NewClient(ctx context.Context, link *Link, more ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(slices.Concat(c.options(), more, []kgo.Opt{kgo.WithContext(ctx), kgo.WithHooks(link)})...)
}

// CheckOptions has the library validate what NewClient will be given.
func (c *Config) CheckOptions(more ...kgo.Opt) error {
	return kgo.ValidateOpts(append(c.options(), more...)...)
}

func (c *Config) options() []kgo.Opt {
	options := []kgo.Opt{
		kgo.SeedBrokers(c.seeds...), kgo.ClientID(c.ClientID), kgo.Dialer(c.dial),
		kgo.MetadataMinAge(time.Second), kgo.DisableClientMetrics(),
	}
	switch login := (scram.Auth{User: c.SASLUserName, Pass: c.Password}); c.SASLAuthType {
	case "plain":
		return append(options, kgo.SASL(plain.Auth{User: c.SASLUserName, Pass: c.Password}.AsMechanism()))
	case "scram-sha-256":
		return append(options, kgo.SASL(login.AsSha256Mechanism()))
	case "scram", "scram-sha-512":
		return append(options, kgo.SASL(login.AsSha512Mechanism()))
	}
	return options
}

func (c *Config) dial(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := &net.Dialer{Timeout: dialTimeout}
	if !c.TLS {
		return dialer.DialContext(ctx, network, address)
	}
	config, err := c.Load()
	if err != nil {
		return nil, err
	}
	return (&tls.Dialer{NetDialer: dialer, Config: config}).DialContext(ctx, network, address)
}

// Inherit gives properties with brokers of their own none of the default ones' login or TLS.
func Inherit(own, defaults props.Set) props.Set {
	merged := own.Over(defaults)
	if merged.Text("brokers") == defaults.Text("brokers") {
		return merged
	}
	_, defaults = defaults.Split(props.Declared[Config]().Known)
	return own.Over(defaults)
}

var legalTopic = regexp.MustCompile(`^[\w.-]+$`)

// CheckTopic holds a name to Kafka's rules.
func CheckTopic(name string) error {
	const longest = 249
	if !legalTopic.MatchString(name) || len(name) > longest || name == "." || name == ".." {
		return fmt.Errorf("%q is not a Kafka topic, which is up to %d letters, digits, dots, hyphens and underscores", value.Excerpt(name, 60), longest)
	}
	return nil
}
