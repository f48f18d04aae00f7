package cmd

import (
	"context"
	"fmt"
	"runtime"
	"strings"

	"gh-monitor/cmd/harness"
	"gh-monitor/cmd/render"
	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle/settings"
)

// printSetupSummary ends a setup by saying what will happen. hasAgent is set if this checkout got an agent.
func (a *app) printSetupSummary(ctx context.Context, opts setupOptions, hasAgent bool) error {
	style := a.style()
	lines := []string{
		a.whereEventsArrive(opts.harness, hasAgent, style),
		"A session follows the pull requests that it opens, and hears of their checks and reviews.",
		whenEventsArrive(opts.harness),
	}
	if opts.allow && a.wiring(opts).HasRules() {
		lines = append(lines, "It can read its inbox, ack and reply without asking you.")
	}

	program := workspace.Program()
	userInbox := fmt.Sprintf("What needs you waits in `%s inbox --user`", program)
	var suggestion string
	if a.hasNotifyCommand(ctx) {
		lines = append(lines, userInbox+", and your notify_command is run.")
	} else {
		lines = append(lines, userInbox+". To be notified of it too, run:")
		suggestion = fmt.Sprintf("  %s config set --global notify_command '%s'\n", program, notifyCommand(runtime.GOOS))
	}

	// The suggested command is not wrapped, so that it can be copied.
	text := style.WrapLines(strings.Join(lines, "\n"), "")
	return a.print(render.Clean("\n" + text + "\n" + suggestion))
}

// whereEventsArrive returns a sentence on the checkouts whose sessions get events.
func (a *app) whereEventsArrive(name harness.Name, hasAgent bool, style render.Style) string {
	getEvents := byOutput(style, "are served", "get events")
	switch {
	case harness.LoadChoices(a.space.Machine).ServesEverywhere(name):
		return "Sessions in every checkout whose forge has a login " + getEvents + " from their next start."
	case hasAgent:
		return "Sessions in this checkout and its worktrees " + getEvents + " from their next start."
	}
	return "Sessions " + getEvents + " in each checkout in which you run init or setup; --everywhere " +
		byOutput(style, "serves them all.", "covers all checkouts.")
}

// whenEventsArrive returns a sentence on when a harness's sessions get their events.
func whenEventsArrive(name harness.Name) string {
	switch name {
	case harness.Claude:
		return "Events arrive between turns, and wake an idle session."
	case harness.Gemini:
		return "Events arrive between turns; an idle session gets them with your next prompt."
	case harness.OpenCode:
		return "Events arrive between turns, and wake an idle session; OpenCode 2 needs --wake and serve for that."
	}
	return "Events arrive between turns; waking an idle session needs --wake and serve."
}

// hasNotifyCommand reports whether notify_command is set for the agent here, or else for all repositories.
func (a *app) hasNotifyCommand(ctx context.Context) bool {
	scope, err := a.scopeToRead(ctx, configOptions{})
	if err != nil {
		scope = settings.Scope{}
	}
	profile, err := a.space.Store.Load(scope)
	return err == nil && profile.NotifyCommand != ""
}

// notifyCommand returns a notify_command that shows a desktop notification. The entry's text comes from a
// forge, so it is only ever read from the environment as a value: no shell or script parses it, and it
// cannot be taken for an option. No command has a single quote, so each can be pasted inside a pair.
func notifyCommand(system string) string {
	switch system {
	case "darwin":
		return `osascript -e "on run argv" -e "display notification (item 2 of argv) with title (item 1 of argv)"` +
			` -e "end run" -- gh-monitor "$GH_MONITOR_SUMMARY"`
	case "windows":
		// cmd would parse the value of %GH_MONITOR_SUMMARY%.
		return `powershell -NoProfile -Command Add-Type -AssemblyName System.Windows.Forms, System.Drawing;` +
			` $n = New-Object Windows.Forms.NotifyIcon; $n.Icon = [Drawing.SystemIcons]::Information; $n.Visible = $true;` +
			` $n.BalloonTipText = $env:GH_MONITOR_SUMMARY; $n.ShowBalloonTip(5000); Start-Sleep 2`
	}
	// The text is the title, because a notification's body may hold markup.
	return `notify-send --app-name gh-monitor -- "$GH_MONITOR_SUMMARY"`
}
