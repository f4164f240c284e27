package planner

import (
	"fmt"
	"slices"
	"strings"

	"runnel/internal/persist"
	"runnel/operators"
	"runnel/sql"
)

// keepsState adds a section to the rule's state.
func (b *builder) keepsState(meaning string, visit func(*persist.Codec)) *operators.Section {
	section := &operators.Section{Persist: visit}
	for _, s := range b.sides {
		describe(section, s.Stream.Name)
	}
	if b.node != "" {
		describe(section, b.node)
	}
	describe(section, meaning)
	// In a node, one text can stand at two places, between which its columns change.
	for b.node != "" && slices.ContainsFunc(b.chain.States, func(other *operators.Section) bool { return other.Key == section.Key }) {
		describe(section, "again")
	}
	b.chain.States = append(b.chain.States, section)
	return section
}

// meaning is equal for two expressions that differ only in layout, letter case and the use of aliases.
// Stored checkpoints hold keys made from it, so what it says of an expression cannot change.
func (b *builder) meaning(node sql.Expr) string {
	if name, ok := node.(*sql.Name); ok {
		return b.nameMeaning(name)
	}
	var parts []string
	for _, child := range sql.Children(node) {
		parts = append(parts, b.meaning(child))
	}
	return fmt.Sprint(digest(ownMeaning(node) + "(" + strings.Join(parts, ",") + ")"))
}

func (b *builder) nameMeaning(name *sql.Name) string {
	target := b.aliasOf(name, nil)
	if target == nil {
		return fmt.Sprintf("%q", name.Name)
	}
	if target.meaning == "" {
		outer := b.defining
		b.defining, target.meaning = target, "circular"
		target.meaning, b.defining = b.meaning(target.field.Expr), outer
	}
	return target.meaning
}

// ownMeaning describes a node less its children.
func ownMeaning(node sql.Expr) string {
	switch node := node.(type) {
	case *sql.Literal:
		return string(node.Value.AppendJSON(nil))
	case *sql.Member:
		return fmt.Sprintf(".%q", node.Name.Name)
	case *sql.Slice:
		return fmt.Sprint(":", node.From == nil)
	case *sql.Unary:
		return node.Op
	case *sql.Binary:
		return node.Op
	case *sql.In:
		return fmt.Sprint("IN", node.Not, node.Array == nil)
	case *sql.Between:
		return fmt.Sprint("BETWEEN", node.Not)
	case *sql.Case:
		return fmt.Sprint("CASE", node.Operand == nil, node.Else == nil)
	case *sql.Star:
		return starMeaning(node)
	case *sql.Call:
		own := fmt.Sprint(node.Name, " ", len(node.Args), node.Filter == nil)
		if node.Over != nil {
			own += fmt.Sprint(" ", len(node.Over.PartitionBy))
		}
		return own
	}
	return "[]"
}

func starMeaning(star *sql.Star) string {
	own := "*"
	if star.Stream != nil {
		own = star.Stream.Name + ".*"
	}
	for _, name := range star.Except {
		own += fmt.Sprintf(" -%q", name.Name)
	}
	for _, field := range star.Replace {
		own += fmt.Sprintf(" =%q", field.Alias.Name)
	}
	return own
}
