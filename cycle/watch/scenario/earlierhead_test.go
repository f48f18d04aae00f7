package scenario

import (
	"testing"

	"gh-monitor/ghext/ghtest"
)

func TestAResultIsNewsAgainWhenAPushBringsItsCommitBack(t *testing.T) {
	on(t, func(s *scene) {
		s.keep("pr.ci.failed", "pr.ci.passed")
		red := s.Push(s.pr)
		s.check("test", failed)
		s.told("pr.ci.failed")
		green := s.Push(s.pr)
		s.check("test", passed)
		s.told("pr.ci.passed")

		s.World.(*ghtest.World).ResetHead(s.pr, red)
		equal(s, "commit", s.told("pr.ci.failed")[0].SHA, red)
		s.told("")

		s.World.(*ghtest.World).ResetHead(s.pr, green)
		equal(s, "commit", s.told("pr.ci.passed")[0].SHA, green)
	}, github)
}
