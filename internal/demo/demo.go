// Package demo has the parts of `runnel demo`: example rules, simulated sensors, and a watcher of files.
package demo

import (
	"context"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path"
	"strings"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"

	"runnel/internal/engine"
	"runnel/internal/ruleset"
)

// Install creates the example streams and then the rules, whose ids it returns. Their /tmp becomes tmp.
func Install(e *engine.Engine, examples fs.FS, tmp string) (ids []string, err error) {
	streams, _ := fs.Glob(examples, "examples/*.sql") // the patterns are sound
	rules, _ := fs.Glob(examples, "examples/*.json")
	for _, name := range append(streams, rules...) {
		text, err := fs.ReadFile(examples, name)
		if err == nil && path.Ext(name) == ".sql" {
			_, err = e.CreateStream(string(text))
		} else if err == nil {
			var id string
			id, err = e.CreateRule([]byte(strings.ReplaceAll(string(text), `"/tmp/`, `"`+tmp+"/")))
			ids = append(ids, id)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	for _, name := range liveFlows {
		if err := importFile(e, examples, path.Join("examples/flows", name)); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return ids, nil
}

// liveFlows are the example flows that read sensors.
var liveFlows = []string{"alarm.yaml", "noisy.yaml"}

func importFile(e *engine.Engine, examples fs.FS, name string) error {
	text, err := fs.ReadFile(examples, name)
	if err != nil {
		return err
	}
	file, err := ruleset.ParseFile(name, text, os.LookupEnv)
	if err == nil {
		_, err = e.Import(file.Set, engine.ImportMode{})
	}
	return err
}

// sensors swing around these temperatures, so one is always above the examples' 50 degrees, one at times, and one never.
var sensors = []struct {
	name string
	mean float64
}{{"kiln", 70}, {"oven", 50}, {"chiller", 8}}

// Run publishes a reading of each sensor every second and shows the new rows, until the context ends.
func Run(ctx context.Context, broker string, watcher *Watcher) error {
	client := paho.NewClient(paho.NewClientOptions().AddBroker(broker).SetClientID("demo-sensors"))
	if connecting := client.Connect(); connecting.Wait() && connecting.Error() != nil {
		return connecting.Error()
	}
	defer client.Disconnect(100)
	const ticksPerReading = 4
	ticker := time.NewTicker(time.Second / ticksPerReading)
	defer ticker.Stop()
	for tick := 0; ; tick++ {
		for i := 0; tick%ticksPerReading == 0 && i < len(sensors); i++ {
			temperature := sensors[i].mean + 6*math.Sin(float64(tick)/16) + rand.Float64() //nolint:gosec // only noise
			client.Publish("sensors/"+sensors[i].name, 1, false, fmt.Sprintf(
				`{"device":%q,"temperature":%.1f,"ts":%d}`, sensors[i].name, temperature, time.Now().UnixMilli()))
		}
		publishRoom(client, tick)
		publishTank(client, tick)
		select {
		case <-ticker.C:
			watcher.Show()
		case <-ctx.Done():
			return nil
		}
	}
}

// publishRoom has a room catch fire every ten seconds. Its two sensors take turns.
func publishRoom(client paho.Client, tick int) {
	const ticksPerFire, ticksBurning = 40, 4
	burning, temperature := tick%ticksPerFire < ticksBurning, 21
	if burning {
		temperature = 75
	}
	if tick%2 == 0 {
		client.Publish("rooms/thermometer", 1, false, fmt.Sprintf(`{"room":"paint shop","temperature":%d}`, temperature))
	} else {
		client.Publish("rooms/detector", 1, false, fmt.Sprintf(`{"room":"paint shop","smoke":%t}`, burning))
	}
}

// publishTank has a tank fill in steps, and every fifth reading of it be wild.
func publishTank(client paho.Client, tick int) {
	const ticksPerStep, steps = 12, 40
	level := 50 + tick/ticksPerStep%steps*3
	if tick%5 == 1 {
		level = 999
	}
	client.Publish("tanks", 1, false, fmt.Sprintf(`{"tank":"tank-1","level":%d}`, level))
}
