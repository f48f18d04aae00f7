package hook

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gh-monitor/cmd/harness"
	"gh-monitor/cmd/render"
	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/settings"
	"gh-monitor/cycle/watch"
)

const (
	// commandStart is where a shell takes a word for a program.
	commandStart = `(?:^|[;&|({\x60\n]|\s-l?c\s+['"])\s*(?:(?:\w+=\S*|if|then|else|do|env|command|time)\s+)*(?:[^\s;&|]*[/\\])?`
	someFlags    = `(?:\s+-[\w-]+(?:[= ][^\s-]\S*)?)*\s+`
)

var (
	createCommand   = regexp.MustCompile(commandStart + `(?:gh(?:\.exe)?` + someFlags + `pr` + someFlags + `(?:create|new)|tea(?:\.exe)?` + someFlags + `(?:pulls?|pr)` + someFlags + `(?:create|c))\b`)
	terminalEscapes = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)`)
	// pullLine is a pull request's URL on a line of its own, as both programs end their output.
	pullLine = regexp.MustCompile(`^(?:Output: )?(https?://\S+/pulls?/\d+)$`)
)

// createdPulls lists the pull requests that a shell command has opened.
func createdPulls(command, output string) (pulls []ref.Ref) {
	creates := len(createCommand.FindAllStringIndex(command, watch.MaxLinks))
	if creates == 0 {
		return nil
	}
	var previous string
	for line := range strings.Lines(terminalEscapes.ReplaceAllString(output, "")) {
		line = strings.TrimSpace(line)
		if m := pullLine.FindStringSubmatch(line); m != nil && !strings.HasSuffix(previous, "already exists:") {
			if pull, err := ref.ParseItem(m[1]); err == nil && !slices.Contains(pulls, pull) {
				pulls = append(pulls, pull)
			}
		}
		previous = line
	}
	// tea first shows the description, which may name other pull requests.
	return pulls[max(0, len(pulls)-creates):]
}

// pullURL finds pull requests in any tool's result. It captures OWNER/REPO and the number.
var pullURL = regexp.MustCompile(`/([\w.-]+/[\w.-]+)/(?:pulls?|pull-requests|pullrequests)/(\d{1,9})\b`)

// newestPull returns the highest number of a repository's pull request that a text names by its URL, or 0.
func newestPull(text string, repo settings.Repository) (newest int) {
	for _, match := range pullURL.FindAllStringSubmatch(text, -1) {
		owner, name, _ := strings.Cut(match[1], "/")
		if repo.Named(forge.Repo{Host: repo.Repo.Host, Owner: owner, Name: name}) {
			number, _ := strconv.Atoi(match[2])
			newest = max(newest, number)
		}
	}
	return newest
}

// openedPulls lists the pull requests that a tool has opened, by the harness's report or else by its command.
func (in input) openedPulls() []ref.Ref {
	pulls := createdPulls(in.command, in.output)
	// The report also says "created" when gh answers that the pull request exists already.
	if reported, err := ref.ParseItem(in.openedPull); err == nil && !strings.Contains(in.output, "already exists:") {
		if !slices.Contains(pulls, reported) {
			pulls = append(pulls, reported)
		}
	}
	return pulls
}

// followCreated follows the pull requests that a tool has opened. It says nothing unless that fails,
// since the agent counts on being told.
func (v *invocation) followCreated(ctx context.Context) error {
	pulls := v.input.openedPulls()
	if len(pulls) == 0 {
		return v.searchAfterPullURL(ctx)
	}
	if v.Archived() {
		return nil
	}

	err := v.Space.FollowOpened(ctx, v.Engine, pulls)
	if err == nil {
		return nil
	}
	cause := render.OneLine(event.ClipError(err, 300))
	text := fmt.Sprintf("[gh-monitor] Following the new pull request failed, and will be tried again: %q\n", cause)
	return v.addContext(ctx, text)
}

// searchAfterPullURL looks at the session's branches when a tool names a pull request that is newer than
// any before. The branch decides whose it is; looking at once keeps it from a second session in the checkout.
func (v *invocation) searchAfterPullURL(ctx context.Context) error {
	newest := newestPull(v.input.response, v.Agent.Repository)
	if newest <= v.session.NewestPull {
		return nil
	}
	_, _ = v.Space.MaintainSession(ctx, v.Engine, workspace.AfterPullURL) // the turn's end tries again
	return v.updateSession(ctx, func(s *harness.Session) { s.NewestPull = newest })
}
