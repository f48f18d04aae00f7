package main

import (
	"cmp"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"gh-monitor/cmd/cmdtest"
	"gh-monitor/cycle/forge/forgetest"
)

// figure is one line of the table. One with no target is only reported.
type figure struct {
	work, measured, target string
	met                    bool
}

// bench is the measuring of one row.
type bench struct {
	forgetest.TB
	runs    int
	figures []figure
}

func (b *bench) must(err error) {
	if err != nil {
		b.Fatalf("%v", err)
	}
}

// attempt measures and cleans up, and returns what Fatalf was told.
func (b *bench) attempt(measure func(*bench)) error {
	return cmdtest.Outside(func(t forgetest.TB) {
		b.TB = t
		measure(b)
	})
}

func (b *bench) judge(work, target string, met bool, format string, args ...any) {
	b.figures = append(b.figures, figure{work, fmt.Sprintf(format, args...), target, met})
}

func (b *bench) report(work, format string, args ...any) { b.judge(work, "", false, format, args...) }

func (b *bench) slowRuns() int { return max(b.runs/4, 1) }

// side is one run of something that is timed.
type side func() time.Duration

// compare lets the sides take turns, so that a change in load falls on all of
// them, and returns their medians. The first turn only warms caches.
func (b *bench) compare(sides ...side) (medians []time.Duration) {
	times := make([][]time.Duration, len(sides))
	for range b.runs + 1 {
		for i, run := range sides {
			times[i] = append(times[i], run())
		}
	}
	for _, taken := range times {
		medians = append(medians, median(taken[1:]))
	}
	return medians
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

// timed runs a program that must succeed.
func timed(sh cmdtest.Shell, cmd *exec.Cmd) (took time.Duration, output string) {
	began := time.Now()
	output = sh.Must(cmd)
	return time.Since(began), output
}

// quiet is a side whose program must find nothing.
func (b *bench) quiet(sh cmdtest.Shell, prepare func() *exec.Cmd) side {
	return func() time.Duration {
		cmd := prepare()
		took, output := timed(sh, cmd)
		if output != "" {
			b.Fatalf("%s was to be idle, and printed %s", cmd, output)
		}
		return took
	}
}

func ms(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }

func ratio[T ~int | ~int64](a, b T) float64 { return float64(a) / float64(b) }
