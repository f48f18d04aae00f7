package main

import (
	"io"
	"strings"
	"testing"
)

func TestVerdicts(t *testing.T) {
	cleaned := false
	rows := []row{
		{name: "good", measure: func(b *bench) { b.check("work", "1", true, "1"); b.report("more", "2") }},
		{name: "slow", measure: func(b *bench) { b.check("work", "1", false, "2") }},
		{name: "broken", measure: func(b *bench) { b.Cleanup(func() { cleaned = true }); b.Skipf("no tool") }},
	}
	for args, want := range map[string]struct {
		code    int
		summary string
	}{
		"--check good":      {0, "bench: 1 of 1 targets met\n"},
		"good slow":         {0, "bench: 1 of 2 targets met; missed in slow\n"},
		"--check good slow": {1, "bench: 1 of 2 targets met; missed in slow\n"},
		"":                  {1, "missed in slow; could not measure broken\n"},
		"good unknown":      {1, ""},
	} {
		var out strings.Builder
		code := run(strings.Fields(args), rows, &out, io.Discard)
		if code != want.code || !strings.HasSuffix(out.String(), want.summary) {
			t.Errorf("%q: exit %d\n%s", args, code, &out)
		}
	}
	if !cleaned {
		t.Error("a row that failed was not cleaned up")
	}
}

func TestSteadyGrowthOfTheHeapMisses(t *testing.T) {
	for _, c := range []struct {
		name    string
		heapKiB []int
		met     bool
	}{
		{name: "noise after the first day", heapKiB: []int{900, 1210, 1190, 1225, 1200, 1215, 1205}, met: true},
		{name: "200 KiB a day", heapKiB: []int{9011, 9216, 9421, 9626, 9830, 10035, 10240}},
		{name: "10 KiB a day", heapKiB: []int{1200, 1210, 1220, 1230, 1240, 1250, 1260}},
	} {
		if met := growth(c.heapKiB) <= maxHeapGrowthKiB; met != c.met {
			t.Errorf("%s: met is %t", c.name, met)
		}
	}
}
