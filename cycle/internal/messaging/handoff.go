package messaging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

// maxFiles bounds the requests that checking one handoff takes.
const maxFiles = 20

// checkHandoff returns an error if a handoff's recipient or deliverable is invalid, or if another type of
// message names a deliverable.
func (o Outgoing) checkHandoff() error {
	switch handoff := o.Type == agentmsg.Handoff; {
	case !handoff && (o.Branch != "" || len(o.Files) > 0):
		return errors.New("--branch and --file name what a handoff delivers; add --type handoff")
	case handoff && o.To == agentmsg.Any:
		return errors.New("a handoff needs one owner; name an agent with --to")
	case len(o.Files) > maxFiles:
		return fmt.Errorf("a handoff names %d files at most; name their directory instead", maxFiles)
	}
	for _, file := range o.Files {
		if clean := cleanPath(file); path.IsAbs(clean) || strings.HasPrefix(clean+"/", "../") || clean == "." {
			return fmt.Errorf("%q is not inside the repository; give --file a path from its root", file)
		}
	}
	return nil
}

func cleanPath(file string) string { return path.Clean(filepath.ToSlash(strings.TrimSpace(file))) }

// addDeliverable adds a handoff's pull request, branch and files to the message, both in its hidden header
// and in its body. It warns if the forge lacks one of them.
func (m *Messenger) addDeliverable(ctx context.Context, message *agentmsg.Message, item forge.Item, o Outgoing) error {
	message.Pull = item.Pull
	message.Branch = strings.TrimPrefix(strings.TrimSpace(o.Branch), "refs/heads/")
	var named []string
	if message.Pull {
		named = append(named, "this pull request")
	}
	if message.Branch != "" {
		named = append(named, "branch `"+message.Branch+"`")
	}

	for _, file := range o.Files {
		message.Files = append(message.Files, cleanPath(file))
		named = append(named, "file `"+cleanPath(file)+"`")
	}

	if !message.Named() {
		return fmt.Errorf("a handoff needs a deliverable, and #%d is not a pull request; name one with --branch or --file",
			item.Number)
	}
	message.Body += "\n\nDeliverable: " + strings.Join(named, ", ") + "."

	found, err := m.fetcher.findDeliverables(ctx, item.Number, message.Deliverable)
	if err == nil && describeMissing(found) != "" {
		m.agent.Warn(fmt.Errorf("the forge lacks %s, so %s cannot accept yet; push it", describeMissing(found), o.To))
	}
	return nil
}

// findDeliverables checks whether a handoff's pull request, branch and files exist on the forge. A file is
// looked for on the branch, else at the pull request's head, else on the default branch.
func (f *fetcher) findDeliverables(
	ctx context.Context, number int, d agentmsg.Deliverable,
) ([]event.Deliverable, error) {
	if len(d.Files) > maxFiles {
		return nil, fmt.Errorf("the handoff names more than %d files", maxFiles)
	}

	var found []event.Deliverable
	commit := d.Branch
	if d.Pull {
		query := forge.PullQuery{Repo: f.repo, Number: number}
		result := f.client.Pulls.Snapshots(ctx, []forge.PullQuery{query})[0]
		if result.Err != nil {
			result.Pull, result.Err = forge.OutlineInstead(ctx, f.client.Pulls, query, result.Err)
		}
		if result.Err != nil && !forge.Is(result.Err, forge.NotFound) {
			return nil, result.Err
		}
		exists := result.Err == nil && result.Pull.State != forge.PullClosed
		found = append(found, event.Deliverable{Kind: "pr", Name: fmt.Sprintf("#%d", number), Exists: exists})
		commit = cmp.Or(commit, result.Pull.Head)
	}

	checkExists := func(kind, name, file string) error {
		exists, err := unlessTimedOut(f, func() (bool, error) { return f.client.Bus.Exists(ctx, f.repo, commit, file) })
		found = append(found, event.Deliverable{Kind: kind, Name: name, Exists: exists})
		return err
	}
	if d.Branch != "" {
		if err := checkExists("branch", d.Branch, ""); err != nil {
			return nil, err
		}
	}

	for _, file := range d.Files {
		if err := checkExists("file", file, file); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// describeMissing returns the deliverables that do not exist as a comma-separated list, or "".
func describeMissing(found []event.Deliverable) string {
	var names []string
	for _, d := range found {
		if !d.Exists {
			names = append(names, fmt.Sprintf("%s %q", d.Kind, d.Name))
		}
	}
	return strings.Join(names, ", ")
}

// describeHandoff returns a handoff's event with the result of checking that its deliverables exist.
func (f *fetcher) describeHandoff(ctx context.Context, e event.Event, d agentmsg.Deliverable) event.Event {
	if !d.Named() {
		e.Reason = "it was written by hand, so its deliverable must be checked by hand"
		return e.With(event.FlagUnchecked)
	}
	found, err := f.findDeliverables(ctx, e.Number, d)
	if err != nil {
		e.Reason = "the forge could not be asked; accepting it checks again"
		return e.With(event.FlagUnchecked)
	}
	e.Details.Deliverables = found
	if describeMissing(found) != "" {
		return e.With(event.FlagDiscrepancy)
	}
	return e
}

// checkAcceptable returns an error if a handoff's deliverable is missing. It checks again, since the sender
// may have pushed or deleted it after the handoff was delivered.
func (f *fetcher) checkAcceptable(ctx context.Context, handoff forge.Comment) error {
	message, _ := agentmsg.Parse(handoff.Body)
	found, err := f.findDeliverables(ctx, handoff.Number, message.Deliverable)
	if err != nil {
		return fmt.Errorf("cannot check the deliverable (accept it unchecked with --force): %w", err)
	}
	if missing := describeMissing(found); missing != "" {
		return fmt.Errorf("the forge lacks %s; refuse the handoff with --decline, or accept it anyway with --force",
			missing)
	}
	return nil
}
