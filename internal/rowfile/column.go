package rowfile

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"runnel/internal/codec"
	"runnel/sql"
	"runnel/sql/value"
)

// column turns the cells under one name into JSON.
type column struct {
	// key is `,"name":`, or nil if the column is not wanted.
	key []byte
	// declared is Missing unless the type is given.
	declared value.Kind
	// filled counts the cells seen that are not empty, and numbers and dates those that can be read as such.
	filled, numbers, dates int
	// hasIDs says that digits are text here, as in 007.
	hasIDs bool
	// doubtedNumber and doubtedDate say that some cell seen has two readings.
	doubtedNumber, doubtedDate bool
	// decimal and order are the readings that agree with the cells so far.
	decimal marks
	order   orders
	// isNumber and isDate say that most cells are such, so that other spellings are looked for.
	isNumber, isDate bool
	// delimiter is the file's, and chosen says that an option gave the decimal mark.
	delimiter string
	chosen    bool
	lastDay   rememberedDay
}

func newColumn(name string, options Options) *column {
	key := append(value.NewText(name).AppendJSON([]byte(",")), ':')
	c := &column{key: key, decimal: marksNamed[options.Decimal], order: ordersNamed[options.DateOrder], chosen: options.Decimal != ""}
	if i := slices.IndexFunc(options.Declared, func(d sql.ColumnDef) bool { return strings.EqualFold(d.Name, name) }); i >= 0 {
		c.declared = options.Declared[i].Type.Kind
	} else if len(options.Declared) > 0 {
		c.key = nil
	}
	return c
}

func (c *column) see(cell string) {
	if cell == "" || isNoValue(cell) {
		return
	}
	c.filled++
	c.hasIDs = c.hasIDs || isID(cell)
	if fits := numberMarks(cell); fits != noMark {
		c.numbers++
		c.doubtedNumber = c.doubtedNumber || fits == eitherMark && strings.ContainsAny(cell, ".,")
		c.decimal = narrow(c.decimal, fits)
	} else if date, ok := readDate(cell); ok {
		c.dates++
		c.doubtedDate = c.doubtedDate || date.isDoubtful()
		c.order = narrow(c.order, date.fits)
	} else if version.MatchString(cell) {
		c.hasIDs = true
	}
}

// version makes text of the 1.10 in its column.
var version = regexp.MustCompile(`^\d+(\.\d+){2,}$`)

// isNoValue reports whether a cell is what people write in place of a number that they lack.
func isNoValue(cell string) bool {
	return len(cell) <= 4 && slices.Contains([]string{"-", "na", "n/a", "#n/a", "nan", "null"}, strings.ToLower(cell))
}

func (c *column) hasNumbers() bool { return c.isNumber && c.numbers > 1 }

// narrow keeps the readings that a cell fits. The first cell that decides does so for good.
func narrow[T marks | orders](readings, fits T) T {
	if readings&fits == 0 {
		return readings
	}
	return readings & fits
}

// settle lets the columns that are in doubt follow the others, and reports whether none is left so.
func settle(columns []*column, delimiter string) (settled bool) {
	decimal, order := eitherMark, eitherOrder
	for _, c := range columns {
		c.isNumber, c.isDate = c.numbers*2 >= c.filled && !c.hasIDs, c.dates*2 >= c.filled && c.order != noOrder
		if c.heedDeclared(); c.isNumber {
			decimal &= c.decimal
		}
		if c.isDate {
			order &= c.order
		}
	}
	settled = true
	for _, c := range columns {
		c.decimal, c.order, c.delimiter = narrow(c.decimal, decimal), narrow(c.order, order), delimiter
		if c.key != nil && (c.isNumber && c.doubtedNumber && c.decimal == eitherMark || c.isDate && c.doubtedDate && c.order == eitherOrder) {
			settled = false
		}
	}
	return settled
}

// heedDeclared puts the given type in place of what the cells suggest.
func (c *column) heedDeclared() {
	switch c.declared {
	case value.Text, value.Bytes:
		c.hasIDs, c.isNumber, c.isDate = true, false, false
	case value.Int, value.Float:
		c.hasIDs, c.isNumber, c.isDate, c.numbers = false, true, false, max(c.numbers, 1)
	case value.Time:
		c.isDate = c.order != noOrder
	}
}

func (c *column) appendCell(dst []byte, cell string, padded bool) ([]byte, error) {
	trimmed := strings.TrimSpace(cell)
	switch {
	case c.key == nil:
		return dst, nil
	case cell == "" || trimmed == "" && (padded || c.isNumber):
		return append(dst, "null"...), nil
	case c.hasIDs:
	case c.declared >= value.Array && json.Valid([]byte(trimmed)):
		return append(dst, trimmed...), nil
	case c.isAsJSON(trimmed):
		return append(dst, trimmed...), nil
	case strings.EqualFold(trimmed, "true"):
		return append(dst, "true"...), nil
	case strings.EqualFold(trimmed, "false"):
		return append(dst, "false"...), nil
	default:
		if spelt, err := c.appendSpelt(dst, trimmed); spelt != nil || err != nil {
			return spelt, err
		}
	}
	if padded {
		cell = trimmed
	}
	return value.NewText(codec.UnescapeFormula(cell)).AppendJSON(dst), nil
}

// isAsJSON reports whether a cell is a number as it stands.
func (c *column) isAsJSON(cell string) bool {
	return isPlainNumber(cell) && (c.decimal == decimalPoint || c.decimal == eitherMark && c.delimiter != ";" || !couldBeThousands(cell))
}

// appendSpelt returns nil for a cell that is neither a number nor a date in some country's spelling.
func (c *column) appendSpelt(dst []byte, cell string) ([]byte, error) {
	if c.isNumber && c.numbers > 0 && isNoValue(cell) {
		return append(dst, "null"...), nil
	}
	if c.isNumber || c.numbers > 0 && strings.ContainsAny(cell, "eE") {
		number := withUsualSign(cell)
		if fits := numberMarks(number); fits != noMark && (!c.chosen || fits&c.decimal != 0) {
			return c.appendNumber(dst, number, fits)
		}
	}
	if c.declared == value.Int || c.declared == value.Float {
		// Here 007 and 12E3 are no codes.
		if bare := withoutLeadingZeros(cell); bare != cell {
			return c.appendSpelt(dst, bare)
		} else if number, ok := value.ParseNumber(cell); ok && !c.chosen {
			return number.AppendJSON(dst), nil
		}
	}
	if c.isDate {
		return c.appendDate(dst, cell)
	}
	return nil, nil
}

func (c *column) appendNumber(dst []byte, cell string, fits marks) ([]byte, error) {
	c.decimal = narrow(c.decimal, fits)
	mark := narrow(fits, c.decimal)
	// Semicolons come from where the comma is the decimal mark. Elsewhere 1.234 is what it seems,
	// and between commas a stray "1,5" is too little to make it thousands.
	pointInDoubt := mark == eitherMark && c.delimiter == ";" || mark == decimalComma && fits == eitherMark && c.delimiter == comma && !c.chosen
	if mark == eitherMark && strings.Contains(cell, comma) || pointInDoubt && strings.Contains(cell, point) {
		return nil, &Doubt{fmt.Sprintf("%s could have decimals or thousands", cell), "decimal", []string{`"."`, `","`}}
	}
	return appendNumber(dst, cell, mark), nil
}

func (c *column) appendDate(dst []byte, cell string) ([]byte, error) {
	date, ok := c.lastDay.read(cell)
	if !ok {
		return nil, nil
	}
	switch c.order = narrow(c.order, date.fits); {
	case date.isDoubtful() && c.order == eitherOrder:
		return nil, &Doubt{fmt.Sprintf("%s could have the day or the month first", cell), "date-order", []string{dayFirst, monthFirst}}
	case date.fits&c.order == 0:
		return nil, BadRow{fmt.Errorf("%s has its day and month the other way round from the dates before it", cell)}
	}
	return append(date.append(append(dst, '"'), c.order), '"'), nil
}
