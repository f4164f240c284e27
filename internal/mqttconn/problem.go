package mqttconn

import (
	"errors"
	"fmt"
	"net"
	"regexp"
	"strings"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

// socketEnds names our own port, which would make each attempt's failure news for the log.
var socketEnds = regexp.MustCompile(`(read|write) (tcp|udp) \S+->\S+: `)

// problem words a failure for the status and the log.
func problem(server string, err error) error {
	return fmt.Errorf("%s: %s", server, socketEnds.ReplaceAllString(err.Error(), ""))
}

// inHandshake names the handshake that failed, since many such failures say no more than EOF.
func inHandshake(name string, err error) error {
	if operation, ok := errors.AsType[*net.OpError](err); err == nil || ok && operation.Op == "dial" {
		return err
	}
	return fmt.Errorf("the %s handshake failed: %w", name, err)
}

// explainRefusal adds the likely cause to a failed CONNECT.
func explainRefusal(config Config, err error) error {
	switch {
	case errors.Is(err, packets.ErrorRefusedNotAuthorised), errors.Is(err, packets.ErrorRefusedBadUsernameOrPassword):
		return fmt.Errorf("the broker refused the login: %w", err)
	case !errors.Is(err, packets.ErrorNetworkError):
		return err
	case strings.HasPrefix(config.Server, "tcp:"):
		return fmt.Errorf("%w (a port for TLS needs ssl://, and one for WebSocket ws://)", err)
	case !strings.HasPrefix(config.Server, "ws:"):
		return fmt.Errorf("%w (the broker may want a client certificate, or another)", err)
	}
	return err
}
