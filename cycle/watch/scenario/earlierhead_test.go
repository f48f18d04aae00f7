package scenario

import (
	"testing"

	"gh-monitor/cycle/forge"
	"gh-monitor/ghext/ghtest"
)

func TestAResultIsReportedAgainWhenAPushBringsItsCommitBack(t *testing.T) {
	onForges(t, func(s *fixture) {
		s.keepWatching("pr.ci.failed", "pr.ci.passed")
		red := s.Push(s.pr)
		s.setCheck("test", failed)
		s.expectSettled("pr.ci.failed")
		green := s.Push(s.pr)
		s.setCheck("test", passed)
		s.expectSettled("pr.ci.passed")

		s.World.(*ghtest.World).ResetHead(s.pr, red)
		equal(s, "commit", s.expectSettled("pr.ci.failed")[0].SHA, red)
		s.expectSettled("")

		s.World.(*ghtest.World).ResetHead(s.pr, green)
		equal(s, "commit", s.expectSettled("pr.ci.passed")[0].SHA, green)
	}, github)
}

func TestReadinessIsReportedAgainWhenAPushBringsItsCommitBack(t *testing.T) {
	onForges(t, func(s *fixture) {
		s.keepWatching("pr.ready")
		ready := s.Push(s.pr)
		s.setCheck("test", passed)
		s.expectSettled("pr.ready")
		s.Push(s.pr)
		s.setCheck("test", forge.CheckPending)
		s.expectSettled("")

		s.World.(*ghtest.World).ResetHead(s.pr, ready)
		equal(s, "commit", s.expectSettled("pr.ready")[0].SHA, ready)
		s.expectSettled("")
	}, github)
}
