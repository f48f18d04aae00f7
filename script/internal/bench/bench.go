package main

import (
	"cmp"
	"fmt"
	"os"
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

func (f figure) verdict() string {
	switch {
	case f.target == "":
		return ""
	case f.met:
		return "ok"
	}
	return "MISS"
}

// bench collects the figures of one row. It stands in for a test, so that a row can use the tests' fixtures.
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

// run calls measure and cleans up after it. It returns the error that ended it early, if any.
func (b *bench) run(measure func(*bench)) error {
	return cmdtest.Outside(func(t forgetest.TB) {
		b.TB = t
		measure(b)
	})
}

// check records a figure, its target and whether it met that.
func (b *bench) check(work, target string, met bool, format string, args ...any) {
	b.figures = append(b.figures, figure{work: work, measured: fmt.Sprintf(format, args...), target: target, met: met})
}

// report records a figure that has no target.
func (b *bench) report(work, format string, args ...any) {
	b.figures = append(b.figures, figure{work: work, measured: fmt.Sprintf(format, args...)})
}

// slowRuns returns how often a slow measurement is repeated.
func (b *bench) slowRuns() int { return max(b.runs/4, 1) }

// timedRun does something once, and returns how long that took.
type timedRun func() time.Duration

// compare returns the median time of each candidate. They take turns, so that a change
// in load falls on all of them. The first turn only warms caches.
func (b *bench) compare(candidates ...timedRun) (medians []time.Duration) {
	times := make([][]time.Duration, len(candidates))
	for range b.runs + 1 {
		for i, run := range candidates {
			times[i] = append(times[i], run())
		}
	}

	for _, taken := range times {
		medians = append(medians, median(taken[1:]))
	}
	return medians
}

// counting returns a run that also adds to sum what a counter gains meanwhile.
func counting(run timedRun, counter func() int, sum *int) timedRun {
	return func() time.Duration {
		before := counter()
		took := run()
		*sum += counter() - before
		return took
	}
}

// perRun divides a sum from counting by the number of turns in compare.
func (b *bench) perRun(sum int) float64 { return ratio(sum, b.runs+1) }

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

// timed runs a program that must succeed, and returns its time and output.
func timed(sh cmdtest.Shell, cmd *exec.Cmd) (took time.Duration, output string) {
	began := time.Now()
	output = sh.Must(cmd)
	return time.Since(began), output
}

// idleRun returns a run of a program that must print nothing.
func (b *bench) idleRun(sh cmdtest.Shell, prepare func() *exec.Cmd) timedRun {
	return func() time.Duration {
		cmd := prepare()
		took, output := timed(sh, cmd)
		if output != "" {
			b.Fatalf("%s was to be idle, and printed %s", cmd, output)
		}
		return took
	}
}

// fileSize returns the size of a file in bytes.
func (b *bench) fileSize(path string) int {
	info, err := os.Stat(path)
	b.must(err)
	return int(info.Size())
}

func ms(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }

func ratio[T ~int | ~int64](a, b T) float64 { return float64(a) / float64(b) }
