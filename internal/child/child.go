// Package child runs the real daemon and its servers, for the programs that try and measure it. It needs Linux.
package child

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

// Patience is how long something may make no progress. The daemon's longest back-off is 5 s.
const Patience = 30 * time.Second

// Sleep waits, unless the context ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// Process is a program that can be started again and again. It dies with its parent.
type Process struct {
	Argv, Env []string
	// Address is where it listens, Log the file for what it prints, and Dir its working folder.
	Address, Log, Dir string
	cmd               *exec.Cmd
	ended             chan struct{}
}

// Start starts it, without the caller's settings for Runnel.
func (p *Process) Start() error {
	log, err := os.OpenFile(p.Log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd, ended := exec.Command(p.Argv[0], p.Argv[1:]...), make(chan struct{}) //nolint:gosec,noctx // the user's choice, which Kill ends
	cmd.Stdout, cmd.Stderr, cmd.Dir, cmd.SysProcAttr = log, log, p.Dir, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "RUNNEL_") }), p.Env...)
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

// PID is that of its last start.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Ended returns how it has ended, or nil while it runs.
func (p *Process) Ended() *os.ProcessState {
	select {
	case <-p.ended:
		return p.cmd.ProcessState
	default:
		return nil
	}
}

// Alive fails if it has ended.
func (p *Process) Alive() error {
	if state := p.Ended(); state != nil {
		return fmt.Errorf("%s has ended: %s", p.Argv[0], state)
	}
	return nil
}

// AwaitListening waits until its address takes a connection.
func (p *Process) AwaitListening(ctx context.Context) error {
	for began := time.Now(); ; {
		if err := p.Alive(); err != nil {
			return err
		}
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", p.Address)
		if err == nil {
			return conn.Close()
		} else if time.Since(began) > Patience {
			return err
		}
		if err := Sleep(ctx, 2*time.Millisecond); err != nil {
			return err
		}
	}
}

// Kill ends it at once, if it runs.
func (p *Process) Kill() {
	if p.cmd != nil {
		_ = p.cmd.Process.Kill() // it may have ended
		<-p.ended
	}
}

// Stop fails unless it ends cleanly.
func (p *Process) Stop() error {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // it may have ended
	select {
	case <-p.ended:
	case <-time.After(Patience):
		p.Kill()
	}
	if p.cmd.ProcessState.Success() {
		return nil
	}
	return p.Alive()
}

// Number reads one of its figures in /proc, such as RssAnon in status.
func (p *Process) Number(file, name string) (n int64, err error) {
	text, err := os.ReadFile(fmt.Sprint("/proc/", p.PID(), "/", file))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(text), "\n"+name+":")
	if _, err := fmt.Sscan(rest, &n); err != nil {
		return 0, fmt.Errorf("reading %s: %w", name, err)
	}
	return n, nil
}
