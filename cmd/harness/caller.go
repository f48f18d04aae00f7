package harness

import (
	"os"
	"slices"

	"gh-monitor/cmd/harness/process"
	"gh-monitor/cycle"
)

// sessionIDVariables are the environment variables in which harnesses give a session's id to its commands.
var sessionIDVariables = []string{"CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "OPENCODE_SESSION_ID"}

// CallingSession returns the binding of the session that this process was started from. id is the session's
// id, if the caller has been given it, and checkout is where this process works.
func CallingSession(m *cycle.Machine, id, checkout string) (Binding, bool) {
	bindings := Bindings(m)
	if len(bindings) == 0 {
		return Binding{}, false
	}

	ids := []string{id}
	if id == "" {
		for _, variable := range sessionIDVariables {
			ids = append(ids, os.Getenv(variable))
		}
	}
	// A program that a session has started can outlive it, and keeps its environment.
	isLive := func(b Binding) bool { return b.Record(m).Reported != Exited }
	return findCaller(bindings, ids, process.Ancestors(), checkout, isLive)
}

// findCaller picks the binding of the nearest ancestor process that runs a session, since one harness can be
// started from another. ids are the session ids that this process was given, and isLive reports whether a
// binding's session has not exited.
func findCaller(
	bindings []Binding, ids []string, ancestors []process.Process, checkout string, isLive func(Binding) bool,
) (Binding, bool) {
	liveBindings := func(matches func(Binding) bool) []Binding {
		return slices.DeleteFunc(slices.Clone(bindings), func(b Binding) bool { return !matches(b) || !isLive(b) })
	}
	byID := liveBindings(func(b Binding) bool { return slices.Contains(ids, b.Session) })

	for _, ancestor := range ancestors {
		if i := slices.IndexFunc(byID, func(b Binding) bool { return b.Process == ancestor }); i >= 0 {
			return byID[i], true
		}
		// Without a matching id, as in Gemini or in an MCP server after /clear, an ancestor counts only in
		// its own checkout.
		here := liveBindings(func(b Binding) bool { return b.Process == ancestor && b.Checkout == checkout })
		if len(here) == 1 {
			return here[0], true
		}
	}

	// In a sandbox no ancestor may be visible, so the id alone decides.
	if len(byID) == 0 {
		return Binding{}, false
	}
	if i := slices.IndexFunc(byID, func(b Binding) bool { return b.Checkout == checkout }); i >= 0 {
		return byID[i], true
	}
	return byID[0], true
}
