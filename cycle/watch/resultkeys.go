package watch

import (
	"fmt"
	"strings"

	"gh-monitor/cycle/forge"
)

// headKey returns the head as it stands in the keys of its checks' results and of its readiness.
// It changes when a push brings a commit back, so that these are reported again: the agent's
// latest report is then about another commit.
func (s *pullStep) headKey() string {
	if returns := s.tracker.Lapses[headCondition(s.pull.Head)]; returns > 0 {
		return fmt.Sprintf("%s~%d", s.pull.Head, returns)
	}
	return s.pull.Head
}

func headCondition(head string) string { return "head " + head }

// countReturn counts a lapse for a new head about which something was reported while it was the head before.
func (t *Tracker) countReturn(head string) {
	for key := range t.Told {
		if strings.Contains(key, " "+head) {
			t.Lapses[headCondition(head)]++
			return
		}
	}
}

// failedCommitKey returns the key that records that some failure of a commit has been reported.
func failedCommitKey(head string) string { return "failed " + head }

// recordVerdict records the present result on the head, and returns its fact key. A failure that
// follows a success gets a new key. One that follows a re-run of a failure does not.
func (s *pullStep) recordVerdict(result forge.CheckState) string {
	if s.tracker.Verdict != "" && s.tracker.Verdict != result {
		s.tracker.Flips++
	}
	s.tracker.Verdict = result
	return fmt.Sprintf("%s %s/%d", result, s.headKey(), s.tracker.Flips)
}
