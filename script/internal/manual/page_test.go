package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// root is the top of the repository.
var root = filepath.Join("..", "..", "..")

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")

	// variable matches what differs from run to run: the ids of events, comments and derived agents,
	// commit hashes, and ages.
	variable = regexp.MustCompile(`\b[0-9a-f]{12}\b|\b[0-9a-f]{7}\b|issuecomment-\d+|-[0-9a-f]{4}\b|\b\d+s\b`)
	padding  = regexp.MustCompile(`(\S) {2,}`)
)

// example is a command of the manual, with the output that the manual shows for it, if any.
type example struct {
	command, output string
}

// page is a page of the manual whose examples are being run.
type page struct {
	t       *testing.T
	text    string
	pending []example
	// actual maps each id that the page has shown to the one that the program printed in its place.
	actual map[string]string
}

// openPage reads a page. The test fails if it ends with one of the page's examples not run.
func openPage(t *testing.T, path string) *page {
	p := &page{t: t, text: readFile(t, filepath.Join(root, path)), actual: map[string]string{}}
	for _, block := range consoleBlock.FindAllStringSubmatch(p.text, -1) {
		for _, text := range strings.Split("\n"+block[1], "\n$ ")[1:] {
			command, output, _ := strings.Cut(strings.TrimSpace(text), "\n")
			p.pending = append(p.pending, example{command: command, output: output})
		}
	}

	t.Cleanup(func() {
		if len(p.pending) > 0 && !t.Failed() && !t.Skipped() {
			t.Errorf("%s: no test runs %q", path, p.pending[0].command)
		}
	})
	return p
}

// runThrough runs the page's next examples on a machine, up to and including the first whose command contains text.
// It returns what that one printed.
func (p *page) runThrough(m *machine, text string) string {
	p.t.Helper()
	for len(p.pending) > 0 {
		next := p.pending[0]
		p.pending = p.pending[1:]

		output := m.typeIn(p.withActualIDs(next.command))
		if next.output != "" {
			p.compare(next, output)
		}
		if strings.Contains(next.command, text) {
			return output
		}
	}
	p.t.Fatalf("the page has no further command with %q", text)
	return ""
}

func (p *page) withActualIDs(command string) string {
	return variable.ReplaceAllStringFunc(command, func(shown string) string {
		if actual, known := p.actual[shown]; known {
			return actual
		}
		return shown
	})
}

// compare checks an example's output, and notes the real ids for the commands that follow.
func (p *page) compare(shown example, printed string) {
	p.t.Helper()
	if withoutVariables(printed) != withoutVariables(shown.output) {
		p.t.Errorf("%s printed\n%s\n\nbut the manual shows\n%s", shown.command, printed, shown.output)
		return
	}

	actual := variable.FindAllString(printed, -1)
	for i, value := range variable.FindAllString(shown.output, -1) {
		p.actual[value] = actual[i]
	}
}

// withoutVariables blanks what differs between runs, and the padding of columns, which depends on it.
func withoutVariables(output string) string {
	return padding.ReplaceAllString(variable.ReplaceAllString(output, "*"), "$1  ")
}

// script returns the page's block of shell code that starts with #!.
func (p *page) script() string {
	p.t.Helper()
	match := regexp.MustCompile("(?s)```sh\n(#!.*?)```").FindStringSubmatch(p.text)
	if match == nil {
		p.t.Fatal("the page has no script")
	}
	return match[1]
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
