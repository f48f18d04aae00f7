package hook

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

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
	// commandStart matches what can come before a program's name in a shell.
	commandStart = `(?:^|[;&|({\x60\n]|\s-l?c\s+['"])\s*` + // the start of a command
		`(?:(?:\w+=\S*|if|then|else|do|env|command|time)\s+)*` + // assignments, keywords and wrappers
		`(?:[^\s;&|]*[/\\])?` // the program's directory
	// someFlags matches the flags between two words of a command.
	someFlags = `(?:\s+-[\w-]+(?:[= ][^\s-]\S*)?)*\s+`

	ghCreate  = `gh(?:\.exe)?` + someFlags + `pr` + someFlags + `(?:create|new)`
	teaCreate = `tea(?:\.exe)?` + someFlags + `(?:pulls?|pr)` + someFlags + `(?:create|c)`
)

var (
	// createCommand matches a command that opens a pull request. It is slow to compile, so that waits for its first use.
	createCommand = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(commandStart + `(?:` + ghCreate + `|` + teaCreate + `)\b`)
	})
	// pullLine matches a pull request's URL on a line of its own, with which both programs end their output.
	pullLine = regexp.MustCompile(`^(?:Output: )?(https?://\S+/pulls?/\d+)$`)

	terminalEscapes = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)`)
)

// alreadyExists is what gh prints before the URL of a pull request that it did not create.
const alreadyExists = "already exists:"

// createdPulls lists the pull requests that a shell command has opened.
func createdPulls(command, output string) (pulls []ref.Ref) {
	creates := len(createCommand().FindAllStringIndex(command, watch.MaxLinks))
	if creates == 0 {
		return nil
	}

	var previous string
	for line := range strings.Lines(terminalEscapes.ReplaceAllString(output, "")) {
		line = strings.TrimSpace(line)
		if m := pullLine.FindStringSubmatch(line); m != nil && !strings.HasSuffix(previous, alreadyExists) {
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
	reported, err := ref.ParseItem(in.openedPull)
	isCreated := err == nil && !strings.Contains(in.output, alreadyExists)
	if isCreated && !slices.Contains(pulls, reported) {
		pulls = append(pulls, reported)
	}
	return pulls
}

// followCreated follows the pull requests that a tool has opened. It replies only if that fails, since the
// agent counts on getting their events.
func (inv *invocation) followCreated(ctx context.Context) error {
	pulls := inv.input.openedPulls()
	if len(pulls) == 0 {
		return inv.searchAfterPullURL(ctx)
	}
	if inv.engine.Archived() {
		return nil
	}

	err := inv.hook.Space.FollowOpened(ctx, inv.engine, pulls)
	if err == nil {
		return nil
	}
	cause := render.OneLine(event.ClipError(err, 300))
	text := fmt.Sprintf("[gh-monitor] Following the new pull request failed, and will be tried again: %q\n", cause)
	return inv.addContext(ctx, text)
}

// searchAfterPullURL searches the session's branches when a tool prints the URL of a pull request that is
// newer than any before. The branch decides whose it is. Searching at once keeps a second session in the
// checkout from claiming it.
func (inv *invocation) searchAfterPullURL(ctx context.Context) error {
	newest := newestPull(inv.input.response, inv.engine.Agent.Repository)
	if newest <= inv.session.NewestPull {
		return nil
	}
	_, _ = inv.hook.Space.MaintainSession(ctx, inv.engine, workspace.AfterPullURL) // the turn's end tries again
	return inv.updateSession(ctx, func(s *harness.Session) { s.NewestPull = newest })
}
