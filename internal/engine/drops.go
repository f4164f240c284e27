package engine

import (
	"errors"
	"time"

	"runnel/internal/codec"
	"runnel/operators"
)

// tally counts failures and keeps the last.
type tally struct {
	count int64
	last  error
	at    time.Time
}

func (t *tally) plus(err error, at time.Time) *tally {
	if t == nil {
		t = new(tally)
	}
	t.count, t.last, t.at = t.count+1, err, at
	return t
}

// DropReasons are the reasons for which a message or row is not delivered.
var DropReasons = [...]string{"undecodable", "too_large", "expression", "action", "late", "timestamp", "state_limit", "refused", "outbox_full", "damaged", "abandoned"}

const (
	dropUndecodable = iota
	dropTooLarge
	dropExpression
	dropAction
	dropLate
	dropTimestamp
	dropStateLimit
	dropRefused
	dropOutboxFull
	dropDamaged
	dropAbandoned
)

func dropReason(err error) int {
	_, undecodable := errors.AsType[*codec.PayloadError](err)
	switch {
	case errors.Is(err, codec.ErrTooLarge):
		return dropTooLarge
	case undecodable:
		return dropUndecodable
	case errors.Is(err, operators.ErrLate):
		return dropLate
	case errors.Is(err, operators.ErrTimestamp):
		return dropTimestamp
	case errors.Is(err, operators.ErrStateLimit):
		return dropStateLimit
	}
	return dropExpression
}
