package main

import (
	"strings"
	"testing"
)

func TestReport(t *testing.T) {
	const pass = `{"Action":"pass","Package":"p","Test":"TestA"}` + "\n"
	skip := func(reason string) string {
		return `{"Action":"output","Package":"p","Test":"TestB","Output":"` + reason + `\n--- SKIP: TestB\n"}` + "\n" +
			`{"Action":"skip","Package":"p","Test":"TestB"}` + "\n"
	}
	for name, c := range map[string]struct {
		input      string
		strict, ok bool
		shows      string
	}{
		"pass":                {pass, true, true, "1 passed, 0 failed, 0 skipped"},
		"nothing ran":         {"", false, false, "0 passed"},
		"failed package":      {pass + `{"Action":"fail","Package":"q"}`, false, false, "1 failed"},
		"missing tool":        {pass + skip("needs tea; script/test installs it"), false, true, "p TestB: needs tea"},
		"missing tool, in CI": {pass + skip("needs tea; script/test installs it"), true, false, "1 failed"},
		"missing data, in CI": {pass + skip("reads recordings"), true, true, "reads recordings"},
	} {
		var out strings.Builder
		if ok := report(strings.NewReader(c.input), &out, c.strict); ok != c.ok || !strings.Contains(out.String(), c.shows) {
			t.Errorf("%s: ok=%t\n%s", name, ok, out.String())
		}
	}
}
