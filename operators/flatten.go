package operators

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"runnel/sql/expr"
	"runnel/sql/value"
)

// Flatten returns a row with its objects and arrays, or those in some fields, replaced by their leaves.
func Flatten(row expr.Eval, fields []string, separator string) expr.Eval {
	f := &flattener{separator: separator}
	return func(env *expr.Env) value.Value {
		f.arena, f.room, f.leaves = env.Arena, env.ValueLimit, f.leaves[:0]
		for _, member := range row(env).Members(env.Arena) {
			if kind := member.Value.Kind(); kind < value.Array || len(fields) > 0 && !slices.Contains(fields, member.Name) {
				f.leaves = append(f.leaves, member)
			} else {
				f.name = append(f.name[:0], member.Name...)
				f.descend(member.Value)
			}
		}
		leaves := env.Arena.Unique(append(env.Arena.Members(len(f.leaves)), f.leaves...))
		switch {
		case env.Err != nil:
		case f.room < 0:
			env.Err = errors.New("the names of its leaves take more than limits.valueSize")
		case len(leaves) < len(f.leaves):
			env.Err = fmt.Errorf("two fields would both be named %q", f.clash(leaves))
		}
		return value.NewObject(leaves)
	}
}

type flattener struct {
	separator string
	arena     *value.Arena
	// room is the bytes left for names, each of which repeats all of those above it.
	room   int64
	name   []byte
	leaves []value.Member
}

func (f *flattener) descend(v value.Value) {
	own := len(f.name)
	switch {
	case f.room < 0:
	case v.Kind() == value.Object:
		for _, member := range v.Members(f.arena) {
			f.name = append(append(f.name[:own], f.separator...), member.Name...)
			f.descend(member.Value)
		}
	case v.Kind() == value.Array:
		for i, element := range v.Elements(f.arena) {
			f.name = strconv.AppendInt(append(f.name[:own], f.separator...), int64(i), 10)
			f.descend(element)
		}
	default:
		f.room -= int64(own)
		f.leaves = append(f.leaves, value.Member{Name: f.arena.Text(f.name).Text(), Value: v})
	}
}

// clash returns the first name that comes again, which is where the unique ones part from all.
func (f *flattener) clash(unique []value.Member) string {
	for i, leaf := range unique {
		if leaf.Name != f.leaves[i].Name {
			return f.leaves[i].Name
		}
	}
	return f.leaves[len(unique)].Name
}
