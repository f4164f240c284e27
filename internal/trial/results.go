package trial

import (
	"runnel/internal/props"
	"runnel/operators"
	"runnel/sinks"
	"runnel/sql/value"
)

// Results is an operators.Output that makes messages as an action would.
type Results struct {
	// Message borrows the payload until it returns.
	Message func(payload []byte)
	Loss    func(error)

	shaper  *sinks.Shaper
	encoder *sinks.Encoder
	arena   value.Arena
}

// NewResults takes the properties that all actions have. Set Message and Loss before it is used.
func NewResults(properties props.Set) (*Results, error) {
	format := new(sinks.Format)
	if err := props.Decode(properties, format); err != nil {
		return nil, err
	}
	action, err := sinks.NewAction(format, nil, nil)
	if err != nil {
		return nil, err
	}
	return &Results{shaper: action.Shaper, encoder: sinks.NewEncoder(format)}, nil
}

// Emit implements operators.Output.
func (r *Results) Emit(rows []value.Value) {
	r.shaper.Shape(0, rows, &r.arena, receiver{r})
	r.arena.Reset()
}

// Lost implements operators.Output.
func (r *Results) Lost(_ *operators.Step, err error) { r.Loss(err) }

type receiver struct{ *Results }

func (r receiver) Lost(err error) { r.Loss(err) }

func (r receiver) Write(item *sinks.Item) {
	if payload, err := r.encoder.Payload(item); err != nil {
		r.Loss(err)
	} else {
		r.Message(payload)
	}
}
