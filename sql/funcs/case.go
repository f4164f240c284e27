package funcs

import (
	"encoding/binary"
	"sync"
	"unicode/utf8"

	"runnel/sql/value"
)

// Latin, Greek and Cyrillic letters end before tabled. The scripts of East Asia, which have no case, are in the other range.
const tabled, firstCaseless, lastCaseless = 0x530, 0x2e00, 0xa63f

// changeCase flips the 26 ASCII letters from first on, and asks change about other characters.
func changeCase(first byte, change func(rune) rune) Call {
	table := sync.OnceValue(func() *[tabled]rune {
		var changed [tabled]rune
		for r := range changed {
			changed[r] = change(rune(r))
		}
		return &changed
	})
	return func(ctx *Context, args []value.Value) (value.Value, error) {
		return ctx.Arena.Text(appendChanged(ctx.Arena.Buffer(), args[0].Bytes(), first, table(), change)), nil
	}
}

func appendChanged(changed, text []byte, first byte, known *[tabled]rune, change func(rune) rune) []byte {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	for rest := text; len(rest) > 0; {
		if len(rest) >= 8 && binary.LittleEndian.Uint64(rest)&highBits == 0 {
			// The sums set the high bit of each byte from first on, and of each past the letters.
			word := binary.LittleEndian.Uint64(rest)
			letters := (word + ones*uint64(0x80-first)) &^ (word + ones*uint64(0x80-first-26)) & highBits
			changed, rest = binary.LittleEndian.AppendUint64(changed, word^letters>>2), rest[8:]
			continue
		}
		if len(rest) >= 2 && rest[0]-0xC2 < tabled>>6-2 && rest[1]&0xC0 == 0x80 {
			// Two bytes that stay two, as in Latin, Greek and Cyrillic.
			if r := known[int(rest[0]&0x1F)<<6|int(rest[1]&0x3F)]; r >= 0x80 && r < 0x800 {
				changed, rest = append(changed, 0xC0|byte(r>>6), 0x80|byte(r&0x3F)), rest[2:]
				continue
			}
		}
		r, size := utf8.DecodeRune(rest)
		switch {
		case r < tabled:
			changed = utf8.AppendRune(changed, known[r])
		case r >= firstCaseless && r <= lastCaseless:
			changed = append(changed, rest[0], rest[1], rest[2])
		default:
			changed = utf8.AppendRune(changed, change(r))
		}
		rest = rest[size:]
	}
	return changed
}
