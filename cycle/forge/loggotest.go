package forge

import "strings"

// Bounds on the output that is held for Go tests with no verdict yet.
const (
	maxPendingTests = 500
	maxTestOutput   = 8
)

// goTestOutput pairs what a test printed under "go test -v" with its verdict. The two
// may be far apart: subtests and parallel tests all print before any verdict.
type goTestOutput struct {
	running string
	pending map[string][]numberedLine
}

// read takes the next line. If that says a test failed, it returns the test's last output.
func (g *goTestOutput) read(line numberedLine, message string) []numberedLine {
	if isGoTestHeading(message) {
		g.running = message[strings.LastIndexByte(message, ' ')+1:]
		return nil
	}

	if verdict, ok := strings.CutPrefix(strings.TrimLeft(message, " "), "--- "); ok {
		_, name, _ := strings.Cut(verdict, ": ")
		name, _, _ = strings.Cut(name, " ")
		if output, isPending := g.pending[name]; isPending || name == g.running {
			delete(g.pending, name)
			g.running = ""
			return output
		}
	}

	if g.running != "" && isIndented(message) {
		if g.pending == nil || len(g.pending) == maxPendingTests {
			g.pending = map[string][]numberedLine{}
		}
		g.pending[g.running] = append(lastN(g.pending[g.running], maxTestOutput-1), line)
	}
	return nil
}

// isGoTestHeading reports whether a line names the test that prints next, as "=== RUN   TestTotal" does.
func isGoTestHeading(message string) bool {
	verb, ok := strings.CutPrefix(message, "=== ")
	if !ok {
		return false
	}
	return strings.HasPrefix(verb, "RUN ") || strings.HasPrefix(verb, "CONT ") || strings.HasPrefix(verb, "NAME ")
}
