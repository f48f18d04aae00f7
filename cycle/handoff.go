package cycle

import (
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

// addDeliverable names what is handed over, in the prose too.
func (s *session) addDeliverable(ctx context.Context, m *agentmsg.Message, item forge.Item, o Outgoing) error {
	m.Pull, m.Branch = item.Pull, strings.TrimPrefix(strings.TrimSpace(o.Branch), "refs/heads/")
	var named []string
	if m.Pull {
		named = append(named, "this pull request")
	}
	if m.Branch != "" {
		named = append(named, "branch `"+m.Branch+"`")
	}
	for _, file := range o.Files {
		m.Files = append(m.Files, cleanPath(file))
		named = append(named, "file `"+cleanPath(file)+"`")
	}
	if !m.Named() {
		return fmt.Errorf("a handoff needs a deliverable, and #%d is not a pull request; name one with --branch or --file", item.Number)
	}
	m.Body += "\n\nDeliverable: " + strings.Join(named, ", ") + "."
	if found, err := s.deliverables(ctx, item.Number, m.Deliverable); err == nil && missing(found) != "" {
		s.Warn(fmt.Errorf("the forge lacks %s, so %s cannot accept yet; push it", missing(found), o.To))
	}
	return nil
}

// deliverables looks for each named thing on the forge. A file is looked for on
// the branch, else at the pull request's head, else on the default branch.
func (s *session) deliverables(ctx context.Context, number int, d agentmsg.Deliverable) ([]event.Deliverable, error) {
	if len(d.Files) > maxFiles {
		return nil, fmt.Errorf("the handoff names more than %d files", maxFiles)
	}
	var found []event.Deliverable
	at := d.Branch
	if d.Pull {
		result := s.forge.Pulls.Snapshots(ctx, []forge.PullQuery{{Repo: s.Repo(), Number: number}})[0]
		if result.Err != nil && !forge.Is(result.Err, forge.NotFound) {
			return nil, result.Err
		}
		found = append(found, event.Deliverable{Kind: "pr", Name: "#" + itemKey(number), Exists: result.Err == nil && result.Pull.State != forge.PullClosed})
		if at == "" {
			at = result.Pull.Head
		}
	}
	look := func(kind, name, file string) error {
		exists, err := s.forge.Bus.Exists(ctx, s.Repo(), at, file)
		found = append(found, event.Deliverable{Kind: kind, Name: name, Exists: exists})
		return err
	}
	var err error
	if d.Branch != "" {
		err = look("branch", d.Branch, "")
	}
	for _, file := range d.Files {
		if err == nil {
			err = look("file", file, file)
		}
	}
	return found, err
}

func missing(found []event.Deliverable) string {
	var names []string
	for _, d := range found {
		if !d.Exists {
			names = append(names, fmt.Sprintf("%s %q", d.Kind, d.Name))
		}
	}
	return strings.Join(names, ", ")
}

// checkedHandoff adds to a handoff's event whether what it names exists.
func (s *session) checkedHandoff(ctx context.Context, e event.Event, d agentmsg.Deliverable) event.Event {
	found, err := s.deliverables(ctx, e.Number, d)
	switch {
	case !d.Named():
		e.Reason = "it was written by hand, so its deliverable must be checked by hand"
		return e.With(event.FlagUnchecked)
	case err != nil:
		e.Reason = "the forge could not be asked; accepting it checks again"
		return e.With(event.FlagUnchecked)
	}
	if e.Details.Deliverables = found; missing(found) != "" {
		e = e.With(event.FlagDiscrepancy)
	}
	return e
}

// checkAcceptable looks again, since the sender may have pushed or deleted since.
func (s *session) checkAcceptable(ctx context.Context, handoff forge.Comment) error {
	m, _ := agentmsg.Parse(handoff.Body)
	found, err := s.deliverables(ctx, handoff.Number, m.Deliverable)
	if err != nil {
		return fmt.Errorf("cannot check the deliverable (accept it unchecked with --force): %w", err)
	}
	if lacking := missing(found); lacking != "" {
		return fmt.Errorf("the forge lacks %s; refuse the handoff with --decline, or accept it anyway with --force", lacking)
	}
	return nil
}
