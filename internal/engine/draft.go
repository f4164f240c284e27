package engine

import (
	"maps"
	"slices"

	"runnel/internal/assets"
	"runnel/internal/props"
	"runnel/internal/ruleset"
	"runnel/internal/store"
	"runnel/sql"
)

// overlay is a map with changes laid over it. A change to nil deletes.
type overlay[T any] struct{ base, changes map[string]*T }

func over[T any](base map[string]*T) overlay[T] { return overlay[T]{base, map[string]*T{}} }

func (o overlay[T]) get(name string) *T {
	if changed, ok := o.changes[name]; ok {
		return changed
	}
	return o.base[name]
}

func (o overlay[T]) names() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(o.base)), maps.Keys(o.changes))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return o.get(name) == nil })
}

func (o overlay[T]) deletes() bool {
	return slices.Contains(slices.Collect(maps.Values(o.changes)), nil)
}

func (o overlay[T]) writes(bucket store.Bucket, encode func(*T) []byte) []store.Write {
	var writes []store.Write
	for name, changed := range o.changes {
		if writes = append(writes, store.Write{Bucket: bucket, Key: name}); changed != nil {
			writes[len(writes)-1].Value = encode(changed)
		}
	}
	return writes
}

func (o overlay[T]) merge() {
	for name, changed := range o.changes {
		if o.base[name] = changed; changed == nil {
			delete(o.base, name)
		}
	}
}

// draft is the catalog as it will be if a change goes through.
type draft struct {
	engine      *Engine
	streams     overlay[sql.Stream]
	rules       overlay[rule]
	confKeys    overlay[props.Set]
	connections overlay[connection]
	flows       overlay[flow]
	models      overlay[assets.Model]
	assets      overlay[assets.Asset]
	// retried has the rules that are planned again though they are unchanged, and may fail without failing the change.
	retried map[string]bool
	// finished has the rules that stop because their input has ended.
	finished map[string]bool
	// feeds has the sources that have been checked for the change.
	feeds map[string]*feed
	// faults keep the change from being made, and so does dryRun.
	faults ruleset.Faults
	dryRun bool
	// opening says that it is the first, which starts what was loaded.
	opening bool
	// extra is stored along with it.
	extra []store.Write
}

// newDraft needs change or mu to be held for as long as the draft is used.
func (e *Engine) newDraft() *draft {
	return &draft{
		engine: e, streams: over(e.streams), rules: over(e.rules), confKeys: over(e.confKeys), connections: over(e.connections), flows: over(e.flows),
		models: over(e.models), assets: over(e.assets),
		retried: map[string]bool{}, finished: map[string]bool{}, feeds: map[string]*feed{}, faults: ruleset.Faults{},
	}
}

// note keeps an item's first fault.
func (d *draft) note(kind ruleset.Kind, name string, err error) {
	if key := (ruleset.Key{Kind: kind, Name: name}); err != nil && d.faults[key] == nil {
		d.faults[key] = err
	}
}

// Stream implements planner.Catalog.
func (d *draft) Stream(name string) *sql.Stream { return d.streams.get(name) }

// StreamNames implements planner.Catalog.
func (d *draft) StreamNames() []string { return d.streams.names() }

// touchesSources reports whether the change could matter to any source.
func (d *draft) touchesSources() bool { return len(d.streams.changes) > 0 || d.touchesSettings() }

// touchesSettings reports whether it could matter to the source of a stream that stays as it is.
func (d *draft) touchesSettings() bool { return len(d.confKeys.changes)+len(d.connections.changes) > 0 }

func (d *draft) retryFailed() { maps.Copy(d.retried, d.engine.failed) }

func (d *draft) forgetTemporary() {
	for id, r := range d.rules.base {
		if r.Temporary {
			d.rules.changes[id] = nil
		}
	}
}

// readers returns the ids of the running rules that read a stream.
func (d *draft) readers(stream string) []string {
	var ids []string
	for _, w := range d.engine.workers {
		reads := slices.ContainsFunc(w.inlets, func(in *inlet) bool { return in.stream == stream })
		for r := range w.runners {
			if reads || r.tableFeeds[stream] != nil {
				ids = append(ids, r.id)
			} else {
				break // one with tables has its worker to itself
			}
		}
	}
	slices.Sort(ids)
	return ids
}

func (d *draft) writes() []store.Write {
	return slices.Concat(
		d.extra,
		d.streams.writes(store.Streams, func(s *sql.Stream) []byte { return []byte(s.Text) }),
		d.rules.writes(store.Rules, toJSON),
		d.confKeys.writes(store.ConfKeys, toJSON),
		d.connections.writes(store.Connections, toJSON),
		d.flows.writes(store.Flows, (*flow).text),
		d.models.writes(store.Models, toJSON),
		d.assets.writes(store.Assets, toJSON),
	)
}

func (d *draft) merge() {
	d.streams.merge()
	d.rules.merge()
	d.confKeys.merge()
	d.connections.merge()
	d.flows.merge()
	d.models.merge()
	d.assets.merge()
}
