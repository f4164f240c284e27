package value

import (
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// plainRun returns the offset of the first quote, backslash or control character from i on, or else len(src).
// The high bits of passed are 0 if all before it is ASCII.
func plainRun(src []byte, i int) (end int, passed uint64) {
	for ; i+8 <= len(src); i += 8 {
		w := wordAt(src, i)
		if passed |= w; markSpecial(w) != 0 {
			return i + int(firstMarked(markSpecial(w))), passed
		}
	}
	for ; i < len(src) && !needsEscape[src[i]]; i++ {
		passed |= uint64(src[i])
	}
	return i, passed
}

var needsEscape = func() (table [256]bool) {
	for c := range table {
		table[c] = c < ' ' || c == '"' || c == '\\'
	}
	return table
}()

// IsPlain reports whether JSON takes some text between quotes just as it is.
func IsPlain(text []byte) bool {
	end, passed := plainRun(text, 0)
	return end == len(text) && (passed&highs == 0 || utf8.Valid(text))
}

// text has a shortcut for one of up to 15 bytes of ASCII without escapes, as names and most values are.
func (s *scanner) text(quote int, keep bool) (Value, int) {
	for src, i := s.src, quote+1; len(src) >= 8 && i < quote+16; i += 8 {
		w := paddedWordAt(src, i)
		if marks := markSpecial(w) | w&highs; marks != 0 {
			run := firstMarked(marks)
			if byteOf(w, run) != '"' {
				break
			}
			i += int(run)
			return Value{ptr: addressOf(src, quote+1), size: uint32(i - quote - 1), tag: tag(Text) | plain}, i + 1
		}
	}
	return s.anyText(quote+1, keep)
}

func (s *scanner) anyText(start int, keep bool) (Value, int) {
	i, passed := plainRun(s.src, start)
	hasEscapes := s.peek(i) == '\\'
	for s.peek(i) == '\\' {
		_, size := unescape(s.src[i:])
		if size == 0 {
			return Value{}, s.fail(i, "unknown escape")
		}
		end, more := plainRun(s.src, i+size)
		i, passed = end, passed|more
	}
	if i == len(s.src) {
		return Value{}, s.fail(i, "the text has no closing quote")
	} else if s.src[i] != '"' {
		return Value{}, s.fail(i, "a control character must be escaped")
	}
	content := s.src[start:i]
	isBroken := passed&highs != 0 && !utf8.Valid(content)
	if isBroken {
		s.rough++
	}
	if !keep || !hasEscapes && !isBroken {
		return borrow(content, tag(Text)|plain), i + 1
	} else if isBroken {
		content = mended(content)
	}
	return s.arena.Text(appendUnescaped(s.arena.Buffer(), content)), i + 1
}

// mended has U+FFFD for each byte that is not UTF-8.
func mended(text []byte) []byte { return []byte(string([]rune(string(text)))) }

var escaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// unescape reads the escape that src starts with. The size is 0 if it is none.
func unescape(src []byte) (r rune, size int) {
	if len(src) >= 2 && escaped[src[1]] != 0 {
		return rune(escaped[src[1]]), 2
	}
	r, ok := codeUnit(src)
	if !ok {
		return 0, 0
	}
	if utf16.IsSurrogate(r) {
		if low, ok := codeUnit(src[6:]); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
			return utf16.DecodeRune(r, low), 12
		}
	}
	return r, 6
}

// hexDigit is negative for any other byte.
var hexDigit = func() (table [256]rune) {
	for c := range table {
		table[c] = rune(strings.IndexRune("0123456789abcdef", unicode.ToLower(rune(c))))
	}
	return table
}()

func codeUnit(src []byte) (rune, bool) {
	if len(src) < 6 || src[0] != '\\' || src[1] != 'u' {
		return 0, false
	}
	unit := hexDigit[src[2]]<<12 | hexDigit[src[3]]<<8 | hexDigit[src[4]]<<4 | hexDigit[src[5]]
	return unit, unit >= 0
}

// appendUnescaped decodes validated text. Half a surrogate pair becomes U+FFFD.
func appendUnescaped(dst, src []byte) []byte {
	for {
		run, _ := plainRun(src, 0)
		if dst, src = append(dst, src[:run]...), src[run:]; len(src) == 0 {
			return dst
		}
		r, size := unescape(src)
		dst, src = utf8.AppendRune(dst, r), src[size:]
	}
}

func appendQuoted(dst, text []byte) []byte {
	const digits = "0123456789abcdef"
	start, passed := len(dst), uint64(0)
	dst = append(dst, '"')
	for i := 0; ; i++ {
		end, more := plainRun(text, i)
		if dst, i, passed = append(dst, text[i:end]...), end, passed|more; i == len(text) {
			break
		}
		switch c := text[i]; c {
		case '"', '\\':
			dst = append(dst, '\\', c)
		case '\n':
			dst = append(dst, `\n`...)
		case '\r':
			dst = append(dst, `\r`...)
		case '\t':
			dst = append(dst, `\t`...)
		default:
			dst = append(dst, '\\', 'u', '0', '0', digits[c>>4], digits[c&15])
		}
	}
	if passed&highs != 0 && !utf8.Valid(text) {
		return appendQuoted(dst[:start], mended(text))
	}
	return append(dst, '"')
}
