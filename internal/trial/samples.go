package trial

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"runnel/internal/props"
	"runnel/internal/suggest"
	"runnel/sql"
	"runnel/sql/value"
)

// Sample is a message, or without a Payload a mere moment.
type Sample struct {
	Place, Stream, Topic string
	// At counts from the start.
	At      time.Duration
	Payload []byte
	// Verbatim says that the payload is in the stream's format, and no row of JSON.
	Verbatim bool
}

// marks are the members that say something about a row. Others, such as @timestamp, are data.
var marks = []string{"@wait", "@stream", "@topic", "@payload"}

// Samples takes the rows of one file. They are for the stream given, unless they name another of the streams.
// Between rows that do not say how long to wait, every passes.
func Samples(rows []Row, stream string, streams []string, every time.Duration) (samples []Sample, err error) {
	if stream == "" && len(streams) == 1 {
		stream = streams[0]
	}
	var clock, pause time.Duration
	for _, row := range rows {
		sample, wait, err := parseSample(row, stream, pause)
		switch clock += wait; {
		case err != nil:
		case clock < 0:
			err = errors.New("@wait: that is too long")
		case sample.Payload == nil:
			pause = 0
		case sample.Stream == "":
			err = fmt.Errorf(`the rule reads %s, so give the row a "@stream", or its file as STREAM=FILE`, strings.Join(streams, " and "))
		case !slices.Contains(streams, sample.Stream):
			err = fmt.Errorf("the rule reads no stream %q%s", sample.Stream, suggest.Hint(sample.Stream, streams))
		default:
			pause = every
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", row.Place, err)
		}
		sample.At = clock
		samples = append(samples, sample)
	}
	return samples, nil
}

func parseSample(row Row, stream string, pause time.Duration) (sample Sample, wait time.Duration, err error) {
	sample, wait = Sample{Place: row.Place, Stream: stream, Payload: row.JSON}, pause
	var arena value.Arena
	object, err := value.ParseJSON(row.JSON, sql.MaxDepth, &arena)
	if err != nil || object.Kind() != value.Object {
		return sample, wait, nil //nolint:nilerr // the rule drops it, as it would a live one
	}
	var data []value.Member
	marked := map[string]string{}
	members := object.Members(&arena)
	for _, member := range members {
		switch isMark := slices.Contains(marks, member.Name); {
		case isMark && member.Value.Kind() != value.Text:
			return sample, 0, fmt.Errorf(`%s: expected text in quotes, such as {"@wait": "10s"}`, member.Name)
		case isMark:
			marked[member.Name] = member.Value.Text()
		case len(members) == 1 && strings.HasPrefix(member.Name, "@") && suggest.Nearest(member.Name, marks) != "":
			return sample, 0, fmt.Errorf("unknown mark %q%s", member.Name, suggest.Hint(member.Name, marks))
		default:
			data = append(data, member)
		}
	}
	if text, given := marked["@wait"]; given {
		if _, bare := value.ParseNumber(text); bare || (*props.Duration)(&wait).Set(text) != nil {
			return sample, 0, fmt.Errorf(`@wait: expected a time with its unit, such as "10s" or "1h30m", not %q`, value.Excerpt(text, 60))
		}
	}
	if named, given := marked["@stream"]; given {
		sample.Stream = named
	}
	payload, verbatim := marked["@payload"]
	switch sample.Topic, sample.Verbatim = marked["@topic"], verbatim; {
	case verbatim && data != nil:
		return sample, 0, errors.New("@payload is the whole message, so the row can have no columns")
	case verbatim:
		sample.Payload = append([]byte{}, payload...)
	case data == nil && marked["@wait"] != "":
		sample.Payload = nil
	case len(marked) > 0:
		sample.Payload = value.NewObject(data).AppendJSON(nil)
	}
	return sample, wait, nil
}
