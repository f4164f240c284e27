package main

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"time"

	sd "github.com/coreos/go-systemd/v22/daemon"
)

// supervisor tells systemd how the daemon is. Without NOTIFY_SOCKET it tells nobody.
type supervisor struct {
	log *slog.Logger
	// status is the line that systemctl status shows while all is well.
	status string
	// unheard keeps a lost socket from filling the log.
	unheard sync.Once
}

func (s *supervisor) notify(message string) {
	if _, err := sd.SdNotify(false, message); err != nil {
		s.unheard.Do(func() { s.log.Warn("systemd cannot be told how Runnel is", "error", err) })
	}
}

// maxStatus keeps a message under the 4096 bytes past which systemd drops all of it, READY=1 too.
const maxStatus = 1000

func (s *supervisor) announce(state, status string) {
	status = strings.Join(strings.Fields(status), " ") // a new line would begin another assignment
	if len(status) > maxStatus {
		status = status[:maxStatus] + "..."
	}
	s.notify(state + "\nSTATUS=" + strings.ToValidUTF8(status, ""))
}

// ready is said even with a fault in the rule files, since the rules that ran go on running.
func (s *supervisor) ready(fault error) {
	status := s.status
	if fault != nil {
		status = "Running, but not every rule file is loaded: " + fault.Error()
	}
	s.announce(sd.SdNotifyReady, status)
}

func (s *supervisor) reloading() { s.notify(sd.SdNotifyReloading + "\n" + sd.SdNotifyMonotonicUsec()) }
func (s *supervisor) stopping()  { s.announce(sd.SdNotifyStopping, "Finishing what was received") }

// watch feeds systemd's watchdog, if there is one, until stop is called.
func (s *supervisor) watch(probe func(context.Context) error) (stop func()) {
	limit, err := sd.SdWatchdogEnabled(false)
	if err != nil {
		s.log.Warn("systemd's watchdog cannot be fed", "error", err)
	}
	if limit == 0 {
		return func() {}
	}
	ctx, cancel := context.WithCancel(context.Background())
	var feeder sync.WaitGroup
	feeder.Go(func() { feedWatchdog(ctx, limit, probe, func() { s.notify(sd.SdNotifyWatchdog) }, s.log) })
	return func() {
		cancel()
		feeder.Wait()
	}
}

// feedWatchdog probes four times within the limit, so that a slow disk has three chances before systemd ends the daemon.
func feedWatchdog(ctx context.Context, limit time.Duration, probe func(context.Context) error, feed func(), log *slog.Logger) {
	period := limit / 4
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for {
		attempt, cancel := context.WithTimeout(ctx, period)
		err := probe(attempt)
		cancel()
		if ctx.Err() != nil {
			return
		}
		if err == nil {
			feed()
		} else {
			log.Error("systemd's watchdog was not fed", "error", err)
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}
