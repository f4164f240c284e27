package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"time"
)

// site is the parts of a run: publisher -> broker -> tap -> daemon -> files and target.
type site struct {
	dir       string
	publisher publisher
	broker    process
	tap       tap
	daemon    daemon
	target    target
}

const brokerSettings = `user %s
listener %s 127.0.0.1
allow_anonymous true
set_tcp_nodelay true
persistence true
persistence_location %s/
max_queued_messages 0
`

// open starts all but the target, and creates the stream.
func (s *site) open(ctx context.Context, binary string) error {
	if binary == "" {
		binary = filepath.Join(s.dir, "runnel")
		build := exec.CommandContext(ctx, "go", "build", "-o", binary, "runnel/cmd/runnel") //nolint:gosec // into our own folder
		build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
		if err := build.Run(); err != nil {
			return fmt.Errorf("building the daemon: %w", err)
		}
	}
	addresses, err := freeAddresses(ctx, 3)
	if err != nil {
		return err
	}
	s.broker.address, s.daemon.address, s.target.address = addresses[0], addresses[1], addresses[2]
	if err := s.configureBroker(); err != nil {
		return err
	}
	if err := s.startBroker(ctx); err != nil {
		return err
	}
	if err := s.tap.open(ctx, s.broker.address); err != nil {
		return err
	}
	s.daemon.log = filepath.Join(s.dir, "runnel.log")
	s.daemon.argv = []string{binary, "serve", "--data", filepath.Join(s.dir, "data"), "--listen", s.daemon.address, "--mqtt", "tcp://" + s.tap.listener.Addr().String()}
	if err := s.daemon.start(); err != nil {
		return err
	}
	if err := s.daemon.awaitListening(ctx); err != nil {
		return err
	}
	return s.daemon.put(ctx, "/streams/soak", `{"sql": "CREATE STREAM soak () WITH (DATASOURCE=\"`+topic+`\")"}`)
}

func (s *site) configureBroker() error {
	program, err := exec.LookPath("mosquitto")
	if err != nil {
		program = "/usr/sbin/mosquitto"
	}
	me, err := user.Current()
	if err != nil {
		return err
	}
	_, port, _ := net.SplitHostPort(s.broker.address)
	path := filepath.Join(s.dir, "mosquitto.conf")
	s.broker.argv, s.broker.log = []string{program, "-c", path}, filepath.Join(s.dir, "mosquitto.log")
	return os.WriteFile(path, fmt.Appendf(nil, brokerSettings, me.Username, port, s.dir), 0o600)
}

func (s *site) startBroker(ctx context.Context) error {
	if err := s.broker.start(); err != nil {
		return err
	}
	if err := s.broker.awaitListening(ctx); err != nil {
		return err
	}
	return s.publisher.connect(ctx, s.broker.address)
}

// restartBroker holds the publisher between two rounds, so that it has nothing unconfirmed to send again.
func (s *site) restartBroker(ctx context.Context, down time.Duration) error {
	s.publisher.mu.Lock()
	defer s.publisher.mu.Unlock()
	s.publisher.close()
	if err := s.broker.stop(); err != nil {
		return err
	}
	if err := sleep(ctx, down); err != nil {
		return err
	}
	return s.startBroker(ctx)
}

func (s *site) close() {
	s.daemon.kill()
	s.tap.close()
	s.target.stop()
	s.publisher.close()
	s.broker.kill()
}

// freeAddresses stays below the ports that the system hands out, which another socket could take during a restart.
func freeAddresses(ctx context.Context, count int) (addresses []string, err error) {
	for port := 20_000 + rand.IntN(10_000); len(addresses) < count; port++ { //nolint:gosec // only keeps runs apart
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprint("127.0.0.1:", port))
		if err == nil {
			defer listener.Close()
			addresses = append(addresses, listener.Addr().String())
		} else if port > 32_000 {
			return nil, err
		}
	}
	return addresses, nil
}
