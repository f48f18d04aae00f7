package main

import (
	"io"
	"strings"
	"testing"
)

func TestVerdicts(t *testing.T) {
	cleaned := false
	rows := []row{
		{name: "good", measure: func(b *bench) { b.judge("work", "1", true, "1"); b.report("more", "2") }},
		{name: "slow", measure: func(b *bench) { b.judge("work", "1", false, "2") }},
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
		if code := run(strings.Fields(args), rows, &out, io.Discard); code != want.code || !strings.HasSuffix(out.String(), want.summary) {
			t.Errorf("%q: exit %d\n%s", args, code, &out)
		}
	}
	if !cleaned {
		t.Error("a row that failed was not cleaned up")
	}
}
