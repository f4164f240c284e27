// Package webserver is what the daemon's HTTP listeners share: TLS, time limits and who may call.
package webserver

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"time"
)

// Listen opens an address, with TLS if there are the PEM files for it, and returns its URL too.
func Listen(address, certFile, keyFile string) (listener net.Listener, url string, err error) {
	var certificate tls.Certificate
	if certFile != "" {
		if certificate, err = tls.LoadX509KeyPair(certFile, keyFile); err != nil {
			return nil, "", err
		}
	}
	if listener, err = new(net.ListenConfig).Listen(context.Background(), "tcp", address); err != nil {
		return nil, "", err
	} else if certFile == "" {
		return listener, "http://" + listener.Addr().String(), nil
	}
	secure := &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	return tls.NewListener(listener, secure), "https://" + listener.Addr().String(), nil
}

// Serve answers requests until stop is called, which gives those under way two seconds. Ended gets what ended it.
func Serve(listener net.Listener, handler http.Handler, log *slog.Logger, ended func(error)) (stop func() error) {
	server := &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
	go func() { ended(server.Serve(listener)) }()
	return func() error {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		defer listener.Close() // in case the server has not got to it yet
		if server.Shutdown(ctx) != nil {
			return server.Close()
		}
		return nil
	}
}
