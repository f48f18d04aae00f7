package event_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

func TestClipErrorKeepsTheAdviceWhole(t *testing.T) {
	x := func(n int) string { return strings.Repeat("x", n) }
	for name, c := range map[string]struct {
		err  error
		want string
	}{
		"short":       {forge.Errorf(forge.LoginNeeded, "log in", "no token"), "no token; log in"},
		"long cause":  {fmt.Errorf("a: %w", forge.Errorf(forge.LoginNeeded, "log in", "%s", x(400))), "a: " + x(288) + "…; log in"},
		"long advice": {forge.Errorf(forge.LoginNeeded, x(400), "%s", x(150)), x(150) + "; " + x(400)},
		"no advice":   {errors.New(x(400)), x(299) + "…"},
	} {
		if got := event.ClipError(c.err, 300); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
