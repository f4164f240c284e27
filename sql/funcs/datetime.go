package funcs

import (
	"fmt"
	"math"
	"time"
	_ "time/tzdata" // gateways often come without zone files

	"runnel/sql/timeformat"
	"runnel/sql/value"
)

var (
	timeT        = Param{Name: "t", Type: Time}
	oneTime      = []Param{timeT}
	secondPlaces = []Param{{Name: "places", Type: Integer, Optional: true}}
)

var datetimeFuncs = []Func{
	{
		Name: "convert_tz", Params: []Param{timeT, {Name: "zone", Type: Text}},
		Doc:     "The same moment in an IANA zone, or with `Local` in the daemon's.",
		Example: "convert_tz('2026-03-04 07:15:09', 'Asia/Tokyo')", Gives: `"2026-03-04T16:15:09+09:00"`, Prepare: compiling(1, zoneNamed, convertZone),
	},
	{
		Name: "cur_date", Also: []string{"current_date"}, Doc: "The date part of `now()`.",
		Example: "cur_date()", Gives: `"2026-03-04"`, Call: clockText(time.DateOnly),
	},
	{
		Name: "cur_time", Also: []string{"current_time"}, Params: secondPlaces, Doc: "The time part of `now()`.",
		Example: "cur_time()", Gives: `"07:15:09"`, Call: clockText(time.TimeOnly),
	},
	{
		Name: "date_calc", Params: []Param{timeT, {Name: "duration", Type: Text}},
		Doc:     "Adds a duration such as `-1h30m`, in the units h, m, s, ms, us and ns, and gives text.",
		Example: "date_calc('2026-03-04', '-1h30m')", Gives: `"2026-03-03 22:30:00"`,
		Prepare: compiling(1, time.ParseDuration, func(ctx *Context, d time.Duration, args []value.Value) (value.Value, error) {
			return timeText(ctx, args[0].Time().Add(d), time.DateTime)
		}),
	},
	{
		Name: "date_diff", Params: []Param{{Name: "from", Type: Time}, {Name: "to", Type: Time}},
		Doc:     "The nanoseconds from one datetime to another.",
		Example: "date_diff('2026-03-04 07:00:00', '2026-03-04 07:00:02')", Gives: "2000000000", Call: dateDiff,
	},
	{
		Name: "day_name", Params: oneTime, Doc: "The weekday in English.", Example: "day_name('2026-03-04')", Gives: `"Wednesday"`,
		Call: timeName(func(t time.Time) string { return t.Weekday().String() }),
	},
	{
		Name: "day_of_month", Also: []string{"day"}, Params: oneTime, Doc: "The day, from 1 to 31.",
		Example: "day_of_month('2026-03-04')", Gives: "4", Call: timePart(time.Time.Day),
	},
	{
		Name: "day_of_week", Params: oneTime, Doc: "The weekday, from 0 for Sunday to 6.",
		Example: "day_of_week('2026-03-04')", Gives: "3", Call: timePart(time.Time.Weekday),
	},
	{Name: "day_of_year", Params: oneTime, Doc: "The day, from 1 to 366.", Example: "day_of_year('2026-03-04')", Gives: "63", Call: timePart(time.Time.YearDay)},
	{
		Name: "format_time", Params: []Param{timeT, {Name: "format", Type: Text}},
		Doc: "A datetime as text. The fields are YYYY or yyyy, YY, M to MMMM, d, dd, EEE, EEEE, HH, h, hh, a, m, mm, s, ss, " +
			"an S for each place of a second, G, z, Z and X to XXX. Single quotes or a backslash make letters literal.",
		Example: "format_time(1772608509123, 'EEE d MMM, HH:mm:ss.SSS')", Gives: `"Wed 4 Mar, 07:15:09.123"`,
		Prepare: compiling(1, timeformat.Compile, func(ctx *Context, format *timeformat.Format, args []value.Value) (value.Value, error) {
			return ctx.Arena.Text(format.Append(ctx.Arena.Buffer(), args[0].Time())), nil
		}),
	},
	{
		Name: "from_days", Params: []Param{integerN}, Doc: "The date of day n, where day 1 is 1970-01-01. Null for 0.",
		Example: "from_days(32)", Gives: `"1970-02-01"`, Call: sinceEpoch(24*time.Hour, 1, time.DateOnly),
	},
	{
		Name: "from_unix_time", Params: []Param{{Name: "seconds", Type: Integer}}, Doc: "Unix seconds as text in UTC. Null for 0.",
		Example: "from_unix_time(1772608509)", Gives: `"2026-03-04 07:15:09"`, Call: sinceEpoch(time.Second, 0, time.DateTime),
	},
	{Name: "hour", Params: oneTime, Doc: "The hour, from 0 to 23.", Example: "hour('2026-03-04 07:15:09')", Gives: "7", Call: timePart(time.Time.Hour)},
	{
		Name: "last_day", Params: oneTime, Doc: "The date on which the month ends.", Example: "last_day('2028-02-10')", Gives: `"2028-02-29"`,
		Call: func(ctx *Context, args []value.Value) (value.Value, error) {
			year, month, _ := args[0].Time().Date()
			return timeText(ctx, time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC), time.DateOnly)
		},
	},
	{
		Name: "microsecond", Params: oneTime, Doc: "The microseconds within the second.", Example: "microsecond(1772608509123)", Gives: "123000",
		Call: timePart(func(t time.Time) int { return t.Nanosecond() / 1000 }),
	},
	{Name: "minute", Params: oneTime, Doc: "The minute, from 0 to 59.", Example: "minute('2026-03-04 07:15:09')", Gives: "15", Call: timePart(time.Time.Minute)},
	{Name: "month", Params: oneTime, Doc: "The month, from 1 to 12.", Example: "month('2026-03-04')", Gives: "3", Call: timePart(time.Time.Month)},
	{
		Name: "month_name", Params: oneTime, Doc: "The month in English.", Example: "month_name('2026-03-04')", Gives: `"March"`,
		Call: timeName(func(t time.Time) string { return t.Month().String() }),
	},
	{
		Name: "now", Also: []string{"current_timestamp", "local_time", "local_timestamp"}, Params: secondPlaces,
		Doc:     "The moment of `tstamp()` as text in the daemon's zone, with up to 6 places of a second.",
		Example: "now(3)", Gives: `"2026-03-04 07:15:09.123"`, Call: clockText(time.DateTime),
	},
	{Name: "second", Params: oneTime, Doc: "The second, from 0 to 59.", Example: "second('2026-03-04 07:15:09')", Gives: "9", Call: timePart(time.Time.Second)},
	{Name: "to_seconds", Params: oneTime, Doc: "Whole Unix seconds.", Example: "to_seconds(1772608509999)", Gives: "1772608509", Call: timePart(time.Time.Unix)},
	{
		Name: "tstamp", Doc: "When the message arrived, in Unix milliseconds.", Example: "tstamp()", Gives: "1772608509123",
		Call: func(ctx *Context, _ []value.Value) (value.Value, error) {
			return value.NewBigint(ctx.Now.UnixMilli()), nil
		},
	},
}

func timePart[T ~int | int64](part func(time.Time) T) Call {
	return func(_ *Context, args []value.Value) (value.Value, error) {
		return value.NewBigint(int64(part(args[0].Time()))), nil
	}
}

func timeName(name func(time.Time) string) Call {
	return func(_ *Context, args []value.Value) (value.Value, error) {
		return value.NewText(name(args[0].Time())), nil
	}
}

func timeText(ctx *Context, t time.Time, layout string) (value.Value, error) {
	return ctx.Arena.Text(t.AppendFormat(ctx.Arena.Buffer(), layout)), nil
}

func clockText(layout string) Call {
	const fraction = ".000000"
	longest := layout + fraction
	return func(ctx *Context, args []value.Value) (value.Value, error) {
		size := len(layout)
		if len(args) > 0 && args[0].Int() > 0 {
			size += 1 + int(min(args[0].Int(), int64(len(fraction)-1)))
		}
		return timeText(ctx, ctx.Now.In(ctx.Zone), longest[:size])
	}
}

// sinceEpoch writes the time at a count of units, where the count at the epoch is first.
func sinceEpoch(unit time.Duration, first float64, layout string) Call {
	return func(ctx *Context, args []value.Value) (value.Value, error) {
		if args[0].Int() == 0 {
			return value.Value{}, nil
		}
		t, err := value.NewFloat((args[0].Float() - first) * float64(unit.Milliseconds())).ToTime()
		if err != nil {
			return value.Value{}, fmt.Errorf("%v is outside the years 0 to 9999", args[0])
		}
		return timeText(ctx, t, layout)
	}
}

func dateDiff(_ *Context, args []value.Value) (value.Value, error) {
	from, to := args[0].Time(), args[1].Time()
	if d := to.Sub(from); d != math.MaxInt64 && d != math.MinInt64 {
		return value.NewBigint(int64(d)), nil
	}
	return value.NewFloat(float64(to.UnixMicro()-from.UnixMicro()) * 1000), nil // a Duration ends at 292 years
}

// zoneNamed returns nil for the daemon's zone.
func zoneNamed(name string) (*time.Location, error) {
	if name == "Local" {
		return nil, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("unknown time zone %.60q; write one such as Europe/Oslo", name)
	}
	return zone, nil
}

func convertZone(ctx *Context, zone *time.Location, args []value.Value) (value.Value, error) {
	if zone == nil {
		zone = ctx.Zone
	}
	return value.NewTime(args[0].Time().In(zone)), nil
}
