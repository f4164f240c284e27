package sql

// Statements finds the statements between the semicolons of a text. A text that cannot be read is one.
func Statements(text string) (spans []Span) {
	all, err := tokenize(Text(text), NoLimits)
	if err != nil {
		return []Span{{0, len(text)}}
	}
	open := false
	for _, t := range all.all {
		switch {
		case t.key == ";" || t.kind == endOfText:
			open = false
		case open:
			spans[len(spans)-1].End = t.End
		default:
			open, spans = true, append(spans, t.Span)
		}
	}
	return spans
}
