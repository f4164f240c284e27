// Package mqtt is the source that subscribes to an MQTT topic filter.
package mqtt

import (
	"errors"
	"fmt"
	"strings"

	"runnel/internal/broker"
	"runnel/internal/mqttconn"
	"runnel/internal/props"
	"runnel/sources"
	"runnel/sql"
)

type settings struct {
	mqttconn.Config
	QoS uint8 `json:"qos" default:"1" doc:"The QoS of the subscription: 0, 1 or 2."`

	_ struct{} `ignore:"bufferLength concurrency useInt64ForWholeNumber"`
	_ struct{} `refuse:"decompression interval sendInterval mergeField merger eofMessage payloadField payloadBatchField"`
	_ struct{} `refuse:"payloadFormat payloadSchemaId payloadDelimiter kubeedgeVersion kubeedgeModelFile"`
}

func parse(set props.Set) (*settings, error) {
	s := new(settings)
	if err := props.Decode(set, s); err != nil {
		return nil, err
	}
	if s.QoS > 2 {
		return nil, errors.New("qos: expected 0, 1 or 2")
	}
	return s, s.Check()
}

// Type declares the source. The defaults name the default broker; embedded may be nil.
func Type(pool *mqttconn.Pool, embedded *broker.Broker, defaults props.Set) sources.Type {
	check := func(stream *sql.Stream, set props.Set) (sources.Starter, error) {
		filter := stream.Options.Datasource
		s, err := parse(set)
		if err != nil {
			return nil, err
		}
		if err := mqttconn.CheckFilter(filter); err != nil {
			return nil, fmt.Errorf("DATASOURCE: %w", err)
		}
		return func(to sources.Receiver, resume bool) sources.Source {
			subscription := mqttconn.Subscription{Stream: stream.Name, Filter: filter, QoS: s.QoS, Resume: resume, Append: to.Append, Tail: to.Tail, Unhurried: to.Unhurried}
			// The broker's own topics and shared subscriptions do not pass its hook.
			if embedded != nil && s.Server == embedded.URL() && !strings.HasPrefix(filter, "$") {
				return embedded.Subscribe(subscription)
			}
			return pool.Subscribe(s.Config, subscription)
		}, nil
	}
	return sources.Type{
		Name: "mqtt", Declaration: props.Declared[settings](), Inherit: mqttconn.Inherit, Check: check,
		Doc: "Subscribes to topics on an MQTT broker.", DatasourceDoc: "A topic filter, which can have + and #.",
		Defaults:        defaults.Over(props.Set{"qos": props.JSON(1), "protocolVersion": props.JSON("3.1.1"), "insecureSkipVerify": props.JSON(false)}),
		ConnectionProps: props.Declared[mqttconn.Config]().Known,
		CheckSettings: func(set props.Set) error {
			_, err := parse(set)
			return err
		},
		Connect: func(set props.Set) (sources.Connection, error) {
			s, err := parse(set)
			if err != nil {
				return nil, err
			}
			return pool.NewPublisher(s.Config), nil
		},
	}
}
