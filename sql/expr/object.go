package expr

import (
	"slices"

	"runnel/sql/value"
)

// Part is one member of an object under construction or, with Spread, all the members of another.
type Part struct {
	Name  string
	Eval  Eval
	Nulls Nulls

	Spread bool
	// Except names the members that Spread leaves out. If it is nil, they replace those of earlier parts.
	Except map[string]bool
}

// Nulls says what becomes of a member whose value is null or missing.
type Nulls uint8

// The ways to treat nulls.
const (
	OmitNulls    Nulls = iota
	KeepExplicit       // an explicit null stays, and a missing value is left out
	KeepNulls
)

// Object builds an object from parts. Their names must differ, and be in each Except.
func Object(parts []Part) Eval {
	spreads, overrides := 0, false
	for _, part := range parts {
		if part.Spread {
			spreads, overrides = spreads+1, overrides || part.Except == nil
		}
	}
	if len(parts) == 1 && spreads == 1 && len(parts[0].Except) == 0 {
		whole := parts[0].Eval
		return func(env *Env) value.Value {
			if v := whole(env); v.Kind() == value.Object {
				return v // so SELECT * passes the payload's own bytes on
			}
			return value.NewObject(nil)
		}
	}
	var members []value.Member
	return func(env *Env) value.Value {
		members = members[:0]
		for i := range parts {
			part := &parts[i]
			if v := part.Eval(env); part.Spread {
				members = part.appendMembers(members, v, env.Arena)
			} else {
				members = part.appendMember(members, v)
			}
		}
		if spreads > 1 || overrides {
			members = env.Arena.Unique(members)
		}
		return value.NewObject(append(env.Arena.Members(len(members)), members...))
	}
}

func (p *Part) appendMembers(members []value.Member, from value.Value, arena *value.Arena) []value.Member {
	if from.Kind() != value.Object {
		return members
	}
	for _, member := range from.Members(arena) {
		if !p.Except[member.Name] {
			members = append(members, member)
		}
	}
	return members
}

// Amend builds an object from another, less some members, and with some parts in the place of their namesakes or at the end.
func Amend(base Eval, dropped []string, parts []Part) Eval {
	placed, changed := make([]bool, len(parts)), make([]string, len(parts))
	for i := range parts {
		changed[i] = parts[i].Name
	}
	changed = append(changed, dropped...)
	return func(env *Env) value.Value {
		var old []value.Member
		if object := base(env); object.Kind() == value.Object {
			old = object.Members(env.Arena)
		}
		members := env.Arena.Members(len(old) + len(parts))
		clear(placed)
		kept := 0
		for k := range old {
			if i := slices.Index(changed, old[k].Name); i >= 0 {
				if members, kept = append(members, old[kept:k]...), k+1; i < len(parts) {
					members, placed[i] = parts[i].appendMember(members, parts[i].Eval(env)), true
				}
			}
		}
		members = append(members, old[kept:]...)
		for i := range parts {
			if !placed[i] {
				members = parts[i].appendMember(members, parts[i].Eval(env))
			}
		}
		return value.NewObject(members)
	}
}

func (p *Part) appendMember(members []value.Member, v value.Value) []value.Member {
	if !v.IsNull() {
		return append(members, value.Member{Name: p.Name, Value: v})
	}
	if p.Nulls == KeepNulls || p.Nulls == KeepExplicit && v.Kind() == value.Null {
		return append(members, value.Member{Name: p.Name, Value: value.NewNull()})
	}
	return members
}

// AsKept returns what an object with the part has under its name, which is Missing for a null that it omits.
func (p *Part) AsKept() Eval {
	eval, null := p.Eval, value.Value{}
	switch p.Nulls {
	case KeepExplicit:
		return eval
	case KeepNulls:
		null = value.NewNull()
	}
	return func(env *Env) value.Value {
		if v := eval(env); !v.IsNull() {
			return v
		}
		return null
	}
}
