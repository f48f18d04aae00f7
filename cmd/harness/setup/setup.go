// Package setup owns wiring this program into a harness: which files that takes,
// and editing them so that everything else in them stays as it was.
package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"gh-monitor/cmd/harness"
	"gh-monitor/cycle/disk"
)

// programName is what our MCP server, skill and plugin are called.
const programName = "gh-monitor"

// ghCommand is how gh runs this program.
const ghCommand = "gh monitor"

// Wiring is one harness and how it is to reach this program.
type Wiring struct {
	Harness harness.Name
	// Program is this program's path, or its name on PATH.
	Program string
	// Project, if set, is the checkout whose shared settings are meant. Otherwise
	// it is the user's own.
	Project string
	Remove  bool
	// Extension is set if gh runs this program as `gh monitor`.
	Extension bool
	// Allow adds the permission rules for an unattended agent. Without it, those that are there stay.
	Allow bool

	inPlugin bool // it describes the Claude Code plugin
}

func (w Wiring) scope() Scope {
	switch {
	case w.inPlugin:
		return Plugin
	case w.Project != "":
		return Project
	}
	return User
}

// managedFile is one file of a wiring. edit turns its text into the wanted text, where
// empty stands for no file.
type managedFile struct {
	path, description string
	edit              func(text string) (string, error)
	// optional keeps a file that neither exists nor is wanted out of the plan.
	optional bool
}

// Change is what becomes of one file.
type Change struct {
	Path string
	// Holds says what of ours is in it.
	Holds         string
	before, after string
}

// Action is create, update, delete or keep.
func (c Change) Action() string {
	switch {
	case c.before == c.after:
		return "keep"
	case c.before == "":
		return "create"
	case c.after == "":
		return "delete"
	}
	return "update"
}

// Plan reads every file and writes none, so one that is refused leaves all as they were.
func (w Wiring) Plan() ([]Change, error) {
	files, err := w.files()
	if err != nil {
		return nil, err
	}
	var changes []Change
	for _, p := range files {
		change, err := p.plan()
		if err != nil {
			return nil, fmt.Errorf("nothing was changed: %w", err)
		}
		if !p.optional || change.before != "" || change.after != "" {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

// plan reads the part's file and works out its new text.
func (p managedFile) plan() (Change, error) {
	limit := sizeLimit(p.path)
	const shorten = "shorten it and run setup again"

	data, err := disk.ReadLimited(p.path, limit)
	switch {
	case errors.Is(err, disk.ErrTooLarge):
		return Change{}, fmt.Errorf("%s is larger than the limit of %s; %s", p.path, describeSize(limit), shorten)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return Change{}, fmt.Errorf("%w; make it readable and run setup again", err)
	}

	before := string(data)
	after, err := keepingEncoding(before, p.edit)
	if err != nil {
		return Change{}, fmt.Errorf("%s: %w; mend the file and run setup again", p.path, err)
	}
	if len(after) > limit {
		return Change{}, fmt.Errorf("%s would grow past the limit of %s; %s", p.path, describeSize(limit), shorten)
	}
	return Change{Path: p.path, Holds: p.description, before: before, after: after}, nil
}

// keepingEncoding hides a byte order mark and Windows line ends from edit.
func keepingEncoding(text string, edit func(string) (string, error)) (string, error) {
	body, marked := strings.CutPrefix(text, "\ufeff")
	windows := strings.Contains(body, "\r\n") && strings.Count(body, "\r\n") == strings.Count(body, "\n")
	if windows {
		body = strings.ReplaceAll(body, "\r\n", "\n")
	}
	body, err := edit(body)
	if windows {
		body = strings.ReplaceAll(body, "\n", "\r\n")
	}
	if marked && body != "" {
		body = "\ufeff" + body
	}
	return body, err
}

// Apply writes the change. The file keeps its mode, and a link stays a link.
func (c Change) Apply() error {
	if c.before == c.after {
		return nil
	}
	// Claude Code rewrites its own file as it runs.
	now, err := disk.ReadLimited(c.Path, sizeLimit(c.Path))
	if errors.Is(err, disk.ErrTooLarge) || string(now) != c.before {
		return fmt.Errorf("%s changed while setup was reading it; run setup again", c.Path)
	}
	mode := disk.FileMode
	if info, err := os.Stat(c.Path); err == nil {
		mode = info.Mode().Perm()
	}
	after := c.after
	if info, err := os.Lstat(c.Path); after == "" && err == nil && info.Mode().IsRegular() {
		err := os.Remove(c.Path)
		if dir := filepath.Dir(c.Path); filepath.Base(dir) == programName {
			_ = os.Remove(dir) // fails, as it should, if the user has put more there
		}
		return disk.WriteError(c.Path, err)
	} else if after == "" && isJSON(c.Path) {
		after = "{}\n"
	}
	return disk.Replace(c.Path, []byte(after), mode, disk.Durable)
}
