package main

import (
	"context"
	"path/filepath"
	"time"

	"runnel/internal/child"
)

// site is the parts of a run: publisher -> broker -> tap -> daemon -> files and target.
type site struct {
	dir       string
	publisher publisher
	broker    child.Process
	tap       tap
	daemon    daemon
	target    target
}

// open starts all but the target, and creates the stream.
func (s *site) open(ctx context.Context, binary string) (err error) {
	if binary == "" {
		if binary, err = child.BuildRunnel(ctx, s.dir); err != nil {
			return err
		}
	}
	addresses, err := child.FreeAddresses(ctx, 3)
	if err != nil {
		return err
	}
	s.daemon.Address, s.target.address = addresses[1], addresses[2]
	if s.broker, err = child.Mosquitto(s.dir, addresses[0], true); err != nil {
		return err
	}
	if err := s.startBroker(ctx); err != nil {
		return err
	}
	if err := s.tap.open(ctx, s.broker.Address); err != nil {
		return err
	}
	s.daemon.Log = filepath.Join(s.dir, "runnel.log")
	s.daemon.Argv = []string{binary, "serve", "--data", filepath.Join(s.dir, "data"), "--listen", s.daemon.Address, "--mqtt", "tcp://" + s.tap.listener.Addr().String()}
	if err := s.daemon.Start(); err != nil {
		return err
	}
	if err := s.daemon.AwaitListening(ctx); err != nil {
		return err
	}
	return s.daemon.put(ctx, "/streams/soak", `{"sql": "CREATE STREAM soak () WITH (DATASOURCE=\"`+topic+`\")"}`)
}

func (s *site) startBroker(ctx context.Context) error {
	if err := s.broker.Start(); err != nil {
		return err
	}
	if err := s.broker.AwaitListening(ctx); err != nil {
		return err
	}
	return s.publisher.connect(ctx, s.broker.Address)
}

// restartBroker holds the publisher between two rounds, so that it has nothing unconfirmed to send again.
func (s *site) restartBroker(ctx context.Context, down time.Duration) error {
	s.publisher.mu.Lock()
	defer s.publisher.mu.Unlock()
	s.publisher.close()
	if err := s.broker.Stop(); err != nil {
		return err
	}
	if err := child.Sleep(ctx, down); err != nil {
		return err
	}
	return s.startBroker(ctx)
}

func (s *site) close() {
	s.daemon.Kill()
	s.tap.close()
	s.target.stop()
	s.publisher.close()
	s.broker.Kill()
}
