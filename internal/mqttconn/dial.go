package mqttconn

import (
	"context"
	"crypto/tls"
	"net"
	"net/url"

	paho "github.com/eclipse/paho.mqtt.golang"
)

// dial opens the socket. Giving paho a connection of our own makes every scheme our job.
func dial(ctx context.Context, config Config) (net.Conn, error) {
	server, err := url.Parse(config.Server)
	if err != nil {
		return nil, err
	}
	secure, err := config.Load()
	if err != nil {
		return nil, err
	}
	dialer := &net.Dialer{Timeout: connectTimeout}
	switch kind := transports[server.Scheme]; {
	case kind.isSocket:
		socket, err := dialWebSocket(ctx, config.Server, secure)
		return socket, inHandshake("WebSocket", err)
	case kind.secure:
		socket, err := (&tls.Dialer{NetDialer: dialer, Config: secure}).DialContext(ctx, "tcp", server.Host)
		return socket, inHandshake("TLS", err)
	}
	return dialer.DialContext(ctx, "tcp", server.Host)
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
