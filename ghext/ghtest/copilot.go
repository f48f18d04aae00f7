package ghtest

import "gh-monitor/cycle/forge/forgetest"

// The two Apps of Copilot. GraphQL names them as it does any App, and REST calls both "Copilot".
const (
	CopilotReviewer forgetest.User = "copilot-pull-request-reviewer[bot]"
	CopilotAgent    forgetest.User = "copilot-swe-agent[bot]"
)

// restLogin returns the login as REST spells it.
func (a *account) restLogin() string {
	login := forgetest.User(a.login)
	return ifElse(login == CopilotReviewer || login == CopilotAgent, "Copilot", a.login)
}
