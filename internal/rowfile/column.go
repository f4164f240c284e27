package rowfile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"runnel/internal/codec"
	"runnel/sql/value"
)

// column turns the cells under one name into JSON.
type column struct {
	// key is `,"name":`.
	key []byte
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
	return &column{key: key, decimal: marksNamed[options.Decimal], order: ordersNamed[options.DateOrder], chosen: options.Decimal != ""}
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
		if c.isNumber {
			decimal &= c.decimal
		}
		if c.isDate {
			order &= c.order
		}
	}
	settled = true
	for _, c := range columns {
		c.decimal, c.order, c.delimiter = narrow(c.decimal, decimal), narrow(c.order, order), delimiter
		if c.isNumber && c.doubtedNumber && c.decimal == eitherMark || c.isDate && c.doubtedDate && c.order == eitherOrder {
			settled = false
		}
	}
	return settled
}

func (c *column) appendCell(dst []byte, cell string, padded bool) ([]byte, error) {
	trimmed := strings.TrimSpace(cell)
	switch {
	case cell == "" || trimmed == "" && (padded || c.isNumber):
		return append(dst, "null"...), nil
	case c.hasIDs:
	case isPlainNumber(trimmed) && (c.decimal == decimalPoint || !couldBeThousands(trimmed)):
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
