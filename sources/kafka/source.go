package kafka

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"runnel/internal/health"
	"runnel/internal/kafkaconn"
	"runnel/sources"
)

// source runs one session after another, until it is stopped.
type source struct {
	*settings
	topic      string
	maxPayload int

	pump    *sources.Pump
	link    kafkaconn.Link
	settled chan struct{}
	settle  func()
	// suspended says that the journal outlasts the source, so that its last records may be committed.
	suspended atomic.Bool
}

func start(config *settings, topic string, maxPayload int, to sources.Receiver) *source {
	s := &source{settings: config, topic: topic, maxPayload: maxPayload, settled: make(chan struct{})}
	s.settle = sync.OnceFunc(func() { close(s.settled) })
	s.pump = sources.StartPump(to, s.run)
	return s
}

func (s *source) run(ctx context.Context, pump *sources.Pump) {
	defer s.settle()
	stored, err := pump.Positions()
	if err != nil {
		s.link.Report(err)
		return
	}
	ledger := newLedger(pump, stored)
	for backoff := kafkaconn.Backoff(0); ; {
		began := time.Now()
		if err := (&session{source: s, ledger: ledger}).run(ctx); ctx.Err() == nil && !errors.Is(err, errAfresh) {
			s.link.Report(err)
		}
		if s.settle(); time.Since(began) > time.Minute {
			backoff = 0
		}
		if !sources.Wait(ctx, backoff.Next()) {
			return
		}
	}
}

// OnBrokerE2E implements kgo.HookBrokerE2E. A fetch that brings nothing still shows that the broker is there.
func (s *source) OnBrokerE2E(_ kgo.BrokerMetadata, key int16, exchange kgo.BrokerE2E) {
	if key == kmsg.Fetch.Int16() && exchange.Err() == nil {
		s.link.Report(nil)
	}
}

// Settled implements sources.Source. It is once the place to start from is fixed, so that no later record is missed.
func (s *source) Settled() <-chan struct{} { return s.settled }

// Status implements sources.Source.
func (s *source) Status() health.Link { return s.link.Status() }

// Stop implements sources.Source.
func (s *source) Stop() { s.pump.Stop() }

// Suspend implements sources.Source.
func (s *source) Suspend() {
	s.suspended.Store(true)
	s.pump.Stop()
}
