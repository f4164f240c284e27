package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"runnel/internal/client"
	"runnel/internal/props"
)

func (c *call) showStatus(ctx context.Context, args []string) error {
	return show(ctx, c, client.Path("rules", args[0], "status"), func(status props.Set) error {
		c.table(summaryRows(status))
		if status["lag"] == nil { // it has not run, and has no steps
			return nil
		}
		nodes, err := c.daemon.Nodes(ctx, args[0])
		if err != nil {
			return err
		}
		for _, rows := range [][][]string{stepRows(status, nodes), dropRows(status)} {
			if len(rows) > 1 {
				fmt.Fprintln(c.out)
				c.table(rows)
			}
		}
		return nil
	})
}

func summaryRows(status props.Set) [][]string {
	moment := func(name string) string {
		if millis, _ := strconv.ParseInt(string(status[name]), 10, 64); millis > 0 {
			return time.UnixMilli(millis).Format(time.DateTime + " MST")
		}
		return ""
	}
	return slices.DeleteFunc([][]string{
		{"Status:", status.Text("status")}, {"Message:", status.Text("message")},
		{"Last start:", moment("lastStartTimestamp")}, {"Last stop:", moment("lastStopTimestamp")}, {"Lag:", string(status["lag"])},
	}, func(row []string) bool { return row[1] == "" })
}

func stepRows(status props.Set, nodes []string) [][]string {
	links := map[string]string{"1": "up", "0": "connecting", "-1": "down"}
	rows := [][]string{{"STEP", "IN", "OUT", "ERRORS", "BACKLOG", "LINK", "LAST ERROR"}}
	for _, node := range nodes {
		figure := func(name string) string { return string(status[node+"_0_"+name]) }
		rows = append(rows, []string{
			node, figure("records_in_total"), figure("records_out_total"), figure("exceptions_total"), figure("buffer_length"),
			links[figure("connection_status")], cmp.Or(status.Text(node+"_0_last_exception"), status.Text(node+"_0_connection_last_disconnected_message")),
		})
	}
	return rows
}

func dropRows(status props.Set) [][]string {
	rows := [][]string{{"DROPPED", "COUNT", "LAST EXAMPLE"}}
	for _, name := range slices.Sorted(maps.Keys(status)) {
		stem, isTotal := strings.CutSuffix(name, "_total")
		if reason, isDrop := strings.CutPrefix(stem, "dropped_"); isTotal && isDrop && string(status[name]) != "0" {
			rows = append(rows, []string{reason, string(status[name]), status.Text(stem + "_example")})
		}
	}
	return rows
}
