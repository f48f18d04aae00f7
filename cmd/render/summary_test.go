package render

import (
	"strings"
	"testing"

	"gh-monitor/cycle/event"
)

func TestAnEntryNamesItsPullRequestOnce(t *testing.T) {
	for _, c := range []struct{ summary, check, want string }{
		{summary: "1 of 1 check failed on add4f41 of #12", check: "lint", want: `"lint" failed on add4f41`},
		{summary: "1 of 1 check failed on add4f41 of #12", check: "x (TERMINAL)", want: "the only check failed on add4f41"},
		{summary: "1 of 3 checks failed on add4f41 of #12; 1 skipped", want: "1 of 3 checks failed on add4f41; 1 skipped"},
		{summary: "#12 was approved", want: "approved"},
		{summary: "#12 conflicts with its base", want: "conflicts with its base"},
		{summary: "a new comment on #123", want: "a new comment on #123"},
		{summary: "2 checks passed on the head of #12", want: "2 checks passed on the head of #12"},
		{summary: "changes were requested on #12, which has 2 threads", want: "changes were requested on #12, which has 2 threads"},
	} {
		e := sample(event.CIFailed)
		e.Summary = c.summary
		e.Details.Checks = []event.Check{{Name: c.check}}

		if got := one(Advisory, e); !strings.Contains(got, " PR #12 — "+c.want+"\n") {
			t.Errorf("%q should become %q:\n%s", c.summary, c.want, got)
		}
		if got := one(JSONL, e); !strings.Contains(got, `"summary":"`+c.summary+`"`) {
			t.Errorf("JSON should keep the summary %q: %s", c.summary, got)
		}
	}
}
