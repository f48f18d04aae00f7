package scenario

import "testing"

func TestAPushJustBeforeACloseIsReportedWhenThePullRequestReopens(t *testing.T) {
	onForges(t, func(s *fixture) {
		s.agent.Set("notify_pushed=true", "auto_unsubscribe_on_close=false")
		s.subscribe()
		head := s.Push(s.pr)
		s.Close(s.pr)
		s.expectSettled("pr.closed")

		s.World.(interface{ Reopen(int) }).Reopen(s.pr)
		equal(s, "commit", s.expectSettled("pr.pushed")[0].SHA, head)
		s.expectSettled("")
	}, github)
}
