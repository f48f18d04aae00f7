package listening

import (
	"cmp"
	"fmt"

	"gh-monitor/cmd/harness"
	"gh-monitor/cmd/harness/setup"
	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/ref"
)

// Check is one finding of doctor or status.
type Check struct {
	forge.Finding
	// Advice marks a finding that fails nothing, and has its next step in the detail. Missing hooks
	// are only advice, for example, because an agent that runs its own cycles needs no harness.
	Advice bool
	// plainDetail replaces Detail on a terminal, if it is set.
	plainDetail string
}

// Failed reports whether the check found a problem that must be fixed.
func (c Check) Failed() bool { return c.Fix != "" }

// InPlainWords returns the finding for a person at a terminal. Programs read the Finding itself.
func (c Check) InPlainWords() forge.Finding {
	finding := c.Finding
	finding.Detail = cmp.Or(c.plainDetail, c.Detail)
	if finding.Check == "waiter" {
		finding.Check = "waking"
	}
	return finding
}

// plainly returns the check with another detail for a terminal.
func (c Check) plainly(format string, args ...any) Check {
	c.plainDetail = fmt.Sprintf(format, args...)
	return c
}

func passed(name, detail string) Check {
	return Check{Finding: forge.Finding{Check: name, Detail: detail}}
}

func advised(name, detail string) Check {
	return Check{Finding: forge.Finding{Check: name, Detail: detail}, Advice: true}
}

func failed(name, detail, fix string) Check {
	return Check{Finding: forge.Finding{Check: name, Detail: detail, Fix: fix}}
}

// Checks returns whether hooks are installed, whether they apply to the checkout, which session works as the
// agent, and what wakes that session. It returns nothing for the zero Report.
func (r Report) Checks() (checks []Check) {
	if r.Agent == nil {
		return nil
	}
	for _, installation := range r.Hooks {
		checks = append(checks, checkHooks(installation, r.Session))
	}
	if len(checks) == 0 {
		checks = append(checks, advised("hooks", "none are installed, so events come only through cycle or serve; "+
			"`gh monitor setup HARNESS --everywhere` installs them"))
		if r.Session.ID == "" {
			return checks
		}
	} else if r.Checkout != "" {
		checks = append(checks, checkCheckout(r))
	}

	checks = append(checks, checkSession(r))
	if r.Session.Open() {
		checks = append(checks, checkWaking(r))
	}
	return checks
}

// checkHooks says whether one harness's hooks are installed, up to date, and have run.
func checkHooks(found setup.Installation, session harness.Session) Check {
	if !found.Installed() {
		return advised("hooks", fmt.Sprintf("the settings of %s cannot be read: %v", found.Harness, found.Err))
	}

	hooks := found.Hooks[0]
	installed := fmt.Sprintf("installed for %s in %s", found.Harness, hooks.Path)
	switch {
	case !hooks.ProgramExists && hooks.Runs():
		return advised("hooks", fmt.Sprintf("%s, but %s has moved; `%s` updates them", installed, hooks.Program, hooks.Fix))
	case !hooks.ProgramExists:
		return failed("hooks", fmt.Sprintf("%s, but they run %s, which is not there", installed, hooks.Program),
			"run `"+hooks.Fix+"`")
	case !hooks.Current:
		return advised("hooks", fmt.Sprintf("%s by another version; `%s` updates them", installed, hooks.Fix))
	case session.Harness == found.Harness:
		return passed("hooks", installed+", and they have run")
	case session.ID != "":
		return passed("hooks", installed)
	case found.Harness == harness.Codex:
		return advised("hooks", installed+", but they have not run here; start codex, and trust them in /hooks")
	}
	return advised("hooks", fmt.Sprintf("%s, but they have not run here; start %s in this checkout", installed, found.Harness))
}

// checkCheckout says whether the hooks deliver events to sessions in the checkout.
func checkCheckout(r Report) Check {
	name := r.Hooks[0].Harness
	switch {
	case r.SessionAgent != "":
		return passed("checkout", fmt.Sprintf("%s is served %s", r.Checkout, r.Service.Reason)).
			plainly("sessions in %s get events, %s", r.Checkout, r.Service.Reason)
	case r.Session.Open():
		return passed("checkout", fmt.Sprintf("the session names its agent, %s", r.Agent.Agent.ID))
	case r.Service.Reason == workspace.Everywhere:
		const reason = "since it has no remote on a forge for which there is a login"
		fix := "log in with `gh auth login` or `tea logins add --url URL --token TOKEN`, " +
			"or run `gh monitor setup " + string(name) + " --repo HOST/OWNER/REPO` there"
		return failed("checkout", r.Checkout+" is not served, "+reason, fix).
			plainly("sessions in %s get no events, %s", r.Checkout, reason)
	case r.Service.Reason == workspace.ByInit:
		return advised("checkout", r.Checkout+" has several agents; start each session with GH_MONITOR_AGENT set to its own")
	case r.Polling, r.Awaited, r.Wakeable:
		detail := fmt.Sprintf("%s is not served by hooks; `gh monitor setup %s` there would do that", r.Checkout, name)
		return advised("checkout", detail).
			plainly("hooks deliver no events in %s; `gh monitor setup %s` there turns them on", r.Checkout, name)
	}
	fix := fmt.Sprintf("run `gh monitor setup %s` there, or `gh monitor setup %[1]s --everywhere`", name)
	return failed("checkout", r.Checkout+" is not served, so its sessions hear nothing", fix).
		plainly("sessions in %s get no events", r.Checkout)
}

// checkSession says which session works as the agent, and what it is doing.
func checkSession(r Report) Check {
	id := r.Agent.Agent.ID
	start := "start one in its checkout"
	if r.SessionAgent != "" && r.SessionAgent != id && !r.Agent.Agent.Derived() {
		start = "start one with GH_MONITOR_AGENT=" + id
	}

	session := fmt.Sprintf("%s session %s", r.Session.Harness, r.Session.ID)
	switch state := r.Session.State(); {
	case state == harness.None:
		return advised("session", fmt.Sprintf("none has held %s; %s", id, start)).
			plainly("none has worked as %s yet; %s", id, start)
	case state == harness.Exited && r.Wakeable:
		return passed("session", fmt.Sprintf("%s held %s and has exited; serve resumes it", session, id)).
			plainly("%s worked as %s and has exited; serve resumes it", session, id)
	case state == harness.Exited:
		return advised("session", fmt.Sprintf("%s held %s and has exited, so events wait; %s", session, id, start)).
			plainly("%s worked as %s and has exited, so events wait; %s", session, id, start)
	default:
		lasted := ref.Roughly(r.Agent.Clock.Now().Sub(r.Session.Since))
		return passed("session", fmt.Sprintf("%s holds %s, and has been %s for %s", session, id, state, lasted)).
			plainly("%s works as %s, and has been %s for %s", session, id, state, lasted)
	}
}

// checkWaking says what would wake an open session when it is idle. That is usually its waiter: a
// process, started by a hook, that waits for the agent's events.
func checkWaking(r Report) Check {
	session, name := r.Session, r.Session.Harness
	switch {
	case session.HasWaiter():
		return passed("waiter", fmt.Sprintf("live, as process %d", session.Waiter)).
			plainly("process %d waits for events, and wakes the session", session.Waiter)
	case r.Agent.Profile.EventDelivery == "advisory":
		return passed("waiter", "none is needed, since event_delivery is advisory").
			plainly("not needed, since event_delivery is advisory")
	case r.Wakeable && name != harness.Claude && name != harness.Gemini:
		return passed("waiter", "none is needed, since serve wakes the session").
			plainly("serve wakes the session")
	case !r.sessionHasHooks():
		install := fmt.Sprintf("`gh monitor setup %s` installs them", name)
		return advised("waiter", fmt.Sprintf("none is live, and %s has no working hooks to start one; %s", name, install)).
			plainly("nothing wakes the session, since %s has no working hooks; %s", name, install)
	case name == harness.Gemini:
		return advised("waiter", "Gemini cannot be woken, so events wait for your next prompt")
	case name == harness.Codex, session.Service:
		return advised("waiter", fmt.Sprintf("nothing wakes the session when it is idle; "+
			"run `gh monitor setup %s --wake`, and keep `gh monitor serve` running", name))
	case session.State() == harness.Busy:
		return passed("waiter", "none is live; one starts when the turn ends").
			plainly("a process will wait for events once the turn ends")
	}
	fix := fmt.Sprintf("send the session a prompt, which starts one; if that does not help, run `gh monitor setup %s`", name)
	return failed("waiter", "none is live, so the idle session is not woken", fix).
		plainly("no process waits for events, so the idle session is not woken")
}
