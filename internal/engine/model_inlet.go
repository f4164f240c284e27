package engine

import (
	"strings"

	"runnel/internal/assets"
	"runnel/internal/health"
	"runnel/internal/journal"
	"runnel/sources"
	"runnel/sql"
)

// modelMark begins the name of a model's stream and inlet, as it can no other's. Only the model's tasks read that.
const modelMark = "model."

var modelSourceType = &sources.Type{Name: assets.Connector, Positioned: true}

func modelStream(model string) *sql.Stream {
	return &sql.Stream{Name: modelMark + model, Options: sql.StreamOptions{Type: assets.Connector, Timestamp: assets.TimeColumn}}
}

// modelIn returns the model whose stream or inlet has a name, or "".
func modelIn(name string) string {
	if model, isModel := strings.CutPrefix(name, modelMark); isModel {
		return model
	}
	return ""
}

func modelFeed(stream *sql.Stream) *feed {
	return &feed{stream: stream, kind: modelSourceType, start: func(sources.Receiver, bool) sources.Source { return modelSource{} }}
}

// modelSource has nothing to do, since the hub's writers append to the journal.
type modelSource struct{ sources.SettledAtOnce }

func (modelSource) Status() health.Link { return health.Link{State: health.Connected} }
func (modelSource) Stop()               {}
func (modelSource) Suspend()            {}

// modelJournal implements assets.Journal. The hub calls it from one goroutine at a time.
type modelJournal struct {
	*inlet
	engine *Engine
	// unsaved counts the bytes since it last asked for an urgent checkpoint.
	unsaved int64
}

// Positions is called during a change.
func (j *modelJournal) Positions() (map[string][]byte, error) {
	return j.engine.storedPositions(j.inlet)
}

// Append asks for checkpoints itself, since a model without tasks has no worker to do so.
func (j *modelJournal) Append(batch *journal.Batch, due bool) error {
	limit, size := j.engine.options.JournalSize, int64(batch.Size())
	if j.engine.sealed.Load() {
		return errorOf(ErrUnavailable, "the daemon is stopping")
	} else if !due && j.journal.Size() >= limit {
		j.engine.checkpoints.request(false)
		return journal.ErrFull
	}
	if err := j.inlet.Append(batch); err != nil {
		return err
	}
	j.unsaved += size
	urgent := j.unsaved >= limit/4
	if j.engine.checkpoints.request(urgent); urgent {
		j.unsaved = 0
	}
	return nil
}

// enactAssets tells the hub of a change that has been merged or, the first time, of all that was loaded. It needs mu.
func (e *Engine) enactAssets(d *draft) {
	models, instances := d.models.changes, d.assets.changes
	if d.opening {
		models, instances = e.models, e.assets
	}
	if len(models)+len(instances) == 0 {
		return
	}
	e.warn("keeping the values of assets", e.assetHub.Change(models, instances, e.options.StateSize, func(model string) (assets.Journal, error) {
		f := modelFeed(modelStream(model))
		in, err := e.inletFor(f.stream.Name, f)
		if err == nil && in.source == nil {
			in.source = modelSource{}
		}
		return &modelJournal{inlet: in, engine: e}, err
	}))
}
