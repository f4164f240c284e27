package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// process is a server that can be started again and again.
type process struct {
	argv         []string
	address, log string
	cmd          *exec.Cmd
	ended        chan struct{}
}

func (p *process) start() error {
	log, err := os.OpenFile(p.log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd, ended := exec.Command(p.argv[0], p.argv[1:]...), make(chan struct{}) //nolint:gosec,noctx // the user's choice, which kill ends
	cmd.Stdout, cmd.Stderr = log, log
	// The promise is about default settings.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "RUNNEL_") })
	if err := cmd.Start(); err != nil {
		return err
	}
	p.cmd, p.ended = cmd, ended
	go func() {
		_ = cmd.Wait() // ProcessState says it all
		close(ended)
	}()
	return nil
}

// alive fails if the process has ended by itself.
func (p *process) alive() error {
	select {
	case <-p.ended:
		return fmt.Errorf("%s has ended: %s", p.argv[0], p.cmd.ProcessState)
	default:
		return nil
	}
}

func (p *process) awaitListening(ctx context.Context) error {
	for began := time.Now(); ; {
		if err := p.alive(); err != nil {
			return err
		}
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", p.address)
		if err == nil {
			return conn.Close()
		} else if time.Since(began) > patience {
			return err
		}
		if err := sleep(ctx, 5*time.Millisecond); err != nil {
			return err
		}
	}
}

func (p *process) kill() {
	if p.cmd != nil {
		_ = p.cmd.Process.Kill() // it may have ended
		<-p.ended
	}
}

// stop fails unless the process ends cleanly.
func (p *process) stop() error {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // it may have ended
	select {
	case <-p.ended:
	case <-time.After(patience):
		p.kill()
	}
	if p.cmd.ProcessState.Success() {
		return nil
	}
	return p.alive()
}
