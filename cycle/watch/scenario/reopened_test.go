package scenario

import "testing"

func TestAPushJustBeforeACloseIsReportedWhenThePullRequestReopens(t *testing.T) {
	on(t, func(s *scene) {
		s.agent.Set("notify_pushed=true", "auto_unsubscribe_on_close=false")
		s.subscribe()
		head := s.Push(s.pr)
		s.Close(s.pr)
		s.told("pr.closed")

		s.World.(interface{ Reopen(int) }).Reopen(s.pr)
		equal(s, "commit", s.told("pr.pushed")[0].SHA, head)
		s.told("")
	}, github)
}
