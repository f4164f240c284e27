package value

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func BenchmarkScan(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 1))
	decimal := func(places int) string {
		return fmt.Sprint(float64(random.IntN(100*int(powersOfTen[places]))) / powersOfTen[places])
	}
	object := func(members ...string) string { return "{" + strings.Join(members, ",") + "}" }
	repeat := func(count int, item func(i int) string) (items []string) {
		for i := range count {
			items = append(items, item(i))
		}
		return items
	}
	reading := func() []string {
		return []string{
			fmt.Sprint(`"id":`, random.IntN(1e9)), fmt.Sprintf(`"device":"dev-%d"`, random.IntN(1000)),
			fmt.Sprint(`"ts":`, 17e11+random.Int64N(1e7)), `"temp":` + decimal(1), `"speed":` + decimal(2), `"status":"ok"`,
		}
	}
	for _, c := range []struct {
		name    string
		opens   bool
		payload func() string
	}{
		{"small", false, func() string { return object(`"temp":`+decimal(0), `"humidity":`+decimal(0)) }},
		{"reading", false, func() string { return object(reading()...) }},
		{"opened", true, func() string { return object(reading()...) }},
		{"shuffled", false, func() string {
			members := reading()
			random.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
			return object(members...)
		}},
		{"wide", false, func() string {
			return object(`"values":` + object(repeat(60, func(i int) string { return fmt.Sprintf(`"tag%d":%s`, i, decimal(3)) })...))
		}},
		{"samples", false, func() string {
			return object(`"samples":[` + strings.Join(repeat(100, func(int) string { return decimal(3) }), ",") + "]")
		}},
		{"prose", false, func() string {
			return object(`"note":"` + strings.Repeat(`温度传感器 \"Küche\"\n\u6e29`, 20) + `"`)
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			layout, arena, payloads := &Layout{Opens: c.opens}, new(Arena), repeat(4096, func(int) string { return c.payload() })
			for _, path := range [][]string{{"temp"}, {"device"}, {"values", "tag7"}} {
				layout.Slot(path)
			}
			layout.OpenedSlot()
			slots := make([]Value, layout.Width())
			for i := 0; b.Loop(); i++ {
				clear(slots)
				arena.Reset()
				if err := layout.ScanJSON(NewText(payloads[i%len(payloads)]).Bytes(), slots, 10, arena); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
