package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
)

// An update is a REST call that sets the temp of a device's asset.
type update struct{ telemetry }

func (m update) topic() string  { return "/assets/" + m.Device + "/properties" }
func (m update) encode() []byte { return toJSON(object{"temp": m.Temp}) }

func restWorkloads() []workload {
	const listed = 100
	rules := equalRules("", listed, listed).rules
	replies := func(_ context.Context, t *trial) (target, error) {
		return t.inbox.target("nop", object{}, takePayload), nil
	}
	state := func(reply []byte) any {
		var status struct{ Status string }
		_ = json.Unmarshal(reply, &status) // a bad reply gives a wrong row
		return object{"status": status.Status}
	}
	running := func(reply []byte) any { return object{"running": bytes.Count(reply, []byte(`"running"`))} }
	creations := func(_ *rand.Rand, n int) given {
		return given{on: "/rules", text: string(toJSON(object{"id": fmt.Sprint("new", n), "sql": rules[n%listed], "actions": []object{{"nop": object{}}}}))}
	}
	listing := func(ctx context.Context, t *trial) (target, error) {
		return asked("nop", object{}, func(r *reading) error {
			reply, err := t.get(ctx, "/rules")
			r.add(running(reply))
			return err
		}), nil
	}
	return []workload{
		{name: "rest-create-rule", in: viaCalls(http.MethodPost, nil), out: listing, rules: rules[:2], roundTrip: true, most: 1000,
			script: whole(creations, func(all []given, want *tally) { want.add(object{"running": 2 + len(all)}) })},
		{name: "rest-status", in: viaCalls(http.MethodGet, state), out: replies, rules: rules, roundTrip: true,
			script: givens(func(r *rand.Rand) given {
				return given{on: fmt.Sprintf("/rules/r%d/status", r.IntN(listed)), row: object{"status": "running"}}
			})},
		{name: "rest-list", in: viaCalls(http.MethodGet, running), out: replies, rules: rules, roundTrip: true,
			script: givens(func(*rand.Rand) given { return given{on: "/rules", row: object{"running": listed}} })},
		{name: "rest-asset-update", in: viaCalls(http.MethodPost, nil), out: toAssets, setup: createAssets, roundTrip: true, alone: noAssets,
			script: inTurn(func(r *rand.Rand, n int) update { return update{fleet(assetCount)(r, n)} }, latestTemps[update])},
	}
}
