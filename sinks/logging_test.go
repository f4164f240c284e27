package sinks_test

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/props"
	"runnel/sinks"
	"runnel/sinks/log"
	"runnel/sinks/nop"
	"runnel/sql/value"
)

func TestLogAndNop(t *testing.T) {
	const logged = `level=INFO msg=result rule=r data=7` + "\n"
	for _, c := range []struct {
		kind             sinks.Type
		properties, want string
	}{
		{log.Type(), `{}`, logged},
		{log.Type(), `{"compression":"gzip"}`, logged},
		{nop.Type(), `{"log":true}`, logged},
		{nop.Type(), `{}`, ""},
	} {
		set, err := props.Parse([]byte(c.properties))
		require.NoError(t, err)
		action, err := c.kind.Check(set)
		require.NoError(t, err)
		var output strings.Builder
		sink, err := action.Open(sinks.Env{Rule: "r", Log: slog.New(slog.NewTextHandler(&output, nil))})
		require.NoError(t, err)
		require.NoError(t, sink.Write(&sinks.Item{Data: value.NewInt(7)}))
		_, afterTime, _ := strings.Cut(output.String(), " ")
		assert.Equal(t, c.want, afterTime, c.properties)

		_, err = c.kind.Check(props.Set{"sendSingel": []byte("true")})
		assert.ErrorContains(t, err, "sendSingle")
	}
}
