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

type action struct {
	Action, Package, Test, Output string
}

func main() {
	if !report(os.Stdin, os.Stdout, os.Getenv("CI") == "true") {
		os.Exit(1)
	}
}

// report fails, if strict, for a test that "needs" something that script/test
// should have installed. Other skips are for data that is not in the repository.
func report(in io.Reader, out io.Writer, strict bool) (ok bool) {
	output := map[[2]string]string{}
	counts := map[string]int{}
	var skipped string
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		var a action
		if json.Unmarshal(lines.Bytes(), &a) != nil || a.Action == "build-output" {
			fmt.Fprint(out, a.Output)
			continue
		}
		key := [2]string{a.Package, a.Test}
		switch output[key] += a.Output; {
		case a.Action != "pass" && a.Action != "fail" && a.Action != "skip":
			continue
		case a.Action == "fail":
			fmt.Fprint(out, output[key], unfinished(output, a))
			counts["fail"]++
		case a.Test == "":
			fmt.Fprintln(out, lastLine(output[key]))
		case a.Action == "skip":
			reason := skipReason(output[key])
			skipped += fmt.Sprintf("  %s %s: %s\n", a.Package, a.Test, reason)
			if counts["skip"]++; strict && strings.Contains(reason, "script/test") {
				counts["fail"]++
			}
		default:
			counts["pass"]++
		}
		delete(output, key)
	}
	if skipped != "" {
		fmt.Fprint(out, "Skipped:\n"+skipped)
	}
	fmt.Fprintf(out, "%d passed, %d failed, %d skipped\n", counts["pass"], counts["fail"], counts["skip"])
	return counts["fail"] == 0 && counts["pass"] > 0 && lines.Err() == nil
}

// unfinished is the output of the tests that a panic or a time-out cut short.
func unfinished(output map[[2]string]string, failed action) (text string) {
	for key, rest := range output {
		if failed.Test == "" && key[0] == failed.Package && key[1] != "" {
			text += rest
		}
	}
	return text
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return strings.TrimSpace(text[strings.LastIndexByte(text, '\n')+1:])
}

func skipReason(output string) string {
	before, _, _ := strings.Cut(output, "--- SKIP")
	return lastLine(before)
}
