package funcs

import (
	"strings"

	"runnel/sql/pattern"
	"runnel/sql/value"
)

func withPattern(use func(*Context, *pattern.Pattern, []value.Value) (value.Value, error)) preparer {
	return compiling(1, pattern.Compile, use)
}

func regexpMatches(_ *Context, p *pattern.Pattern, args []value.Value) (value.Value, error) {
	return value.NewBool(!eitherNull(args) && p.MatchString(args[0].Text())), nil
}

func regexpSubstring(_ *Context, p *pattern.Pattern, args []value.Value) (value.Value, error) {
	return value.NewText(p.FindString(args[0].Text())), nil
}

func regexpReplace(ctx *Context, p *pattern.Pattern, args []value.Value) (value.Value, error) {
	text, replacement := args[0].Text(), args[2].Text()
	// Each $ brings a match in once more at most. Matches are counted only if the worst case is too large.
	groups, size := int64(strings.Count(replacement, "$")), int64(len(replacement))
	if growth := int64(len(text)+1) * (size + groups); ctx.CheckSize(growth, 1) != nil {
		growth = 0
		p.ReplaceAllStringFunc(text, func(match string) string {
			growth += size + groups*int64(len(match))
			return ""
		})
		if err := ctx.CheckSize(growth, 1); err != nil {
			return value.Value{}, err
		}
	}
	return ctx.Arena.Text(p.AppendReplaced(ctx.Arena.Buffer(), text, replacement)), nil
}
