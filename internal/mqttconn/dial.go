package mqttconn

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/url"

	paho "github.com/eclipse/paho.mqtt.golang"
)

// dial opens the socket. Giving paho a connection of our own makes every scheme our job.
func dial(ctx context.Context, config Config, unhurried func() bool) (net.Conn, error) {
	server, err := url.Parse(config.Server)
	if err != nil {
		return nil, err
	}
	secure, err := config.Load()
	if err != nil {
		return nil, err
	}
	kind := transports[server.Scheme]
	if kind.isSocket {
		socket, err := dialWebSocket(ctx, config.Server, secure)
		return socket, inHandshake("WebSocket", err)
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	plain, err := new(net.Dialer).DialContext(ctx, "tcp", server.Host)
	if err != nil {
		return nil, err
	}
	paced, err := pace(plain.(*net.TCPConn), unhurried)
	if err != nil || !kind.secure {
		return paced, err
	}
	secure = cmp.Or(secure.Clone(), new(tls.Config))
	secure.ServerName = cmp.Or(secure.ServerName, server.Hostname())
	socket := tls.Client(paced, secure)
	if err := socket.HandshakeContext(ctx); err != nil {
		_ = plain.Close()
		return nil, inHandshake("TLS", err)
	}
	return secureSocket{socket, paced}, nil
}

// dialWebSocket makes paho's dialler, which takes no context, one that can be walked away from.
func dialWebSocket(ctx context.Context, server string, secure *tls.Config) (net.Conn, error) {
	type outcome struct {
		socket net.Conn
		err    error
	}
	done := make(chan outcome)
	go func() {
		socket, err := paho.NewWebsocket(server, secure, connectTimeout, nil, nil)
		select {
		case done <- outcome{socket, err}:
		case <-ctx.Done():
			if err == nil {
				_ = socket.Close()
			}
		}
	}()
	select {
	case result := <-done:
		return result.socket, result.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
