// Command testreport condenses `go test -json`: a line for each package, the
// output of what failed, and what was skipped and why.
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
)

// testID names a test, or a whole package if Test is empty.
type testID struct {
	Package, Test string
}

// testEvent is one line of `go test -json`.
type testEvent struct {
	testID
	Action, Output string
}

func main() {
	if !report(os.Stdin, os.Stdout, os.Getenv("CI") == "true") {
		os.Exit(1)
	}
}

// report prints the condensed results, and reports whether some test passed and none failed.
//
// If strict, a test counts as failed when it was skipped for want of something that
// script/test should have installed. Other skips are for data that is not in the repository.
func report(in io.Reader, out io.Writer, strict bool) (ok bool) {
	r := reporter{out: out, strict: strict, output: map[testID]string{}}
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		var e testEvent
		if err := json.Unmarshal(lines.Bytes(), &e); err == nil {
			r.add(e)
		}
	}

	if len(r.skipped) > 0 {
		fmt.Fprint(out, "Skipped:\n"+strings.Join(r.skipped, ""))
	}
	fmt.Fprintf(out, "%d passed, %d failed, %d skipped\n", r.passed, r.failed, len(r.skipped))
	return r.failed == 0 && r.passed > 0 && lines.Err() == nil
}

// reporter keeps the state of a report.
type reporter struct {
	out    io.Writer
	strict bool
	// output holds what each unfinished test or package has printed.
	output map[testID]string

	passed, failed int
	skipped        []string // a line for each test
}

func (r *reporter) add(e testEvent) {
	switch e.Action {
	case "build-output":
		fmt.Fprint(r.out, e.Output)
	case "pass", "fail", "skip":
		r.finish(e)
	default:
		r.output[e.testID] += e.Output
	}
}

// finish counts the result of a test or a package, and prints what is worth seeing of it.
func (r *reporter) finish(e testEvent) {
	output := r.output[e.testID]
	delete(r.output, e.testID)
	isPackage := e.Test == ""

	switch {
	case e.Action == "fail":
		r.failed++
		fmt.Fprint(r.out, output)
		if isPackage {
			r.printUnfinished(e.Package)
		}
	case isPackage:
		fmt.Fprintln(r.out, lastLine(output))
	case e.Action == "skip":
		reason := skipReason(output)
		r.skipped = append(r.skipped, fmt.Sprintf("  %s %s: %s\n", e.Package, e.Test, reason))
		if r.strict && strings.Contains(reason, "script/test") {
			r.failed++
		}
	default:
		r.passed++
	}
}

// printUnfinished prints the output of a package's tests that a panic or a time-out cut short.
func (r *reporter) printUnfinished(pkg string) {
	for id, output := range r.output {
		if id.Package == pkg {
			fmt.Fprint(r.out, output)
		}
	}
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return strings.TrimSpace(text[strings.LastIndexByte(text, '\n')+1:])
}

func skipReason(output string) string {
	before, _, _ := strings.Cut(output, "--- SKIP")
	return lastLine(before)
}
