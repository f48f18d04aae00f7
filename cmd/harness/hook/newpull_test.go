package hook_test

import (
	"fmt"
	"strings"
	"testing"

	"gh-monitor/cycle/forge/forgetest"
)

func TestACommentInTheCommandThatOpensAPullRequestIsTheAgentsOwn(t *testing.T) {
	s := startOnBranch(t)
	pull := s.openPull("fix")
	s.world.Comment(forgetest.Writer, pull, "by-the-agent")
	s.runHook("PostToolUse",
		`"tool_input":{"command":"gh pr create --fill && gh pr comment --body by-the-agent"}`,
		fmt.Sprintf(`"tool_response":{"stdout":%q}`, s.url(pull)+"\n"))

	s.commentAsReviewer(pull, "by-a-reviewer")
	if told := s.runHook("Stop"); !strings.Contains(told, "by-a-reviewer") || strings.Contains(told, "by-the-agent") {
		t.Errorf("the session is told:\n%s", told)
	}
}
