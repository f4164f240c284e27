package outbox

import (
	"cmp"
	"errors"
	"time"

	"runnel/internal/template"
	"runnel/sinks"
)

// What an action does when the budget is spent.
const (
	DropOldest = "dropOldest"
	Block      = "block"
)

// mostBatched bounds the rows that a sender holds in memory.
const mostBatched = 100_000

// Config holds the properties that every network action has.
type Config struct {
	sinks.Format
	_        struct{} `group:"Backlog"`
	WhenFull string   `json:"whenFull" choices:"dropOldest block" doc:"Whether to give up the oldest output or hold up the rule, once outbox.maxSize is spent. The default is block for a rule on files or databases, and else the daemon's outbox.whenFull."`
}

// NewAction checks a network action. The template of its address may be nil.
func (b *Budget) NewAction(c *Config, address *template.Template, connect func(sinks.Env) Target) (*sinks.Action, error) {
	if c.BatchSize > mostBatched {
		return nil, errors.New("batchSize: it can be at most 100,000")
	}
	batches := &batching{size: int(c.BatchSize), linger: time.Duration(c.LingerInterval)}
	c.BatchSize, c.LingerInterval = 0, 0
	whole, err := sinks.NewAction(&c.Format, nil, nil)
	if err != nil {
		return nil, err
	}
	batches.shaper, batches.encoder = whole.Shaper, sinks.NewEncoder(&c.Format)
	format, unshaped := &c.Format, (batches.size > 1 || batches.size == 0 && batches.linger > 0) && !whole.Shaper.Single()
	if !unshaped {
		batches.size, batches.linger = 1, 0
	} else if format = c.Rows(); batches.size == 0 {
		batches.size = mostBatched
	}
	return sinks.NewAction(format, address, func(env sinks.Env) (sinks.Sink, error) {
		o := &outbox{
			backlog: &backlog{env: env, budget: b, blocks: cmp.Or(c.WhenFull, b.WhenFull) == Block || c.WhenFull == "" && env.CanWait},
			target:  connect(env), encoder: sinks.NewEncoder(format), unshaped: unshaped,
		}
		if err := o.open(batches); err != nil {
			o.target.Close()
			return nil, err
		}
		return o, nil
	})
}
