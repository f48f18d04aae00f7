// Package setup registers this program's hooks, MCP server, skill and permission rules with a harness. It
// knows which files each harness reads, and edits them so that everything else in them stays as it was.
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

// ghCommand is the command with which gh runs this program as an extension.
const ghCommand = "gh monitor"

// Wiring describes what setup is to write for one harness, and how that harness runs this program.
type Wiring struct {
	Harness harness.Name
	// Program is this program's path, or its name on PATH.
	Program string
	// Project, if set, is the checkout whose shared settings are edited. Otherwise the user's own are.
	Project string
	// Remove takes out what setup has written, instead of writing it.
	Remove bool
	// Extension is set if gh runs this program as `gh monitor`.
	Extension bool
	// Allow adds the permission rules for an unattended agent. Without it, those that are there stay.
	Allow bool

	inPlugin bool // the wiring describes the Claude Code plugin
}

// editFunc turns a file's text into the wanted text. An empty text stands for no file.
type editFunc func(text string) (string, error)

func (w Wiring) scope() Scope {
	switch {
	case w.inPlugin:
		return Plugin
	case w.Project != "":
		return Project
	}
	return User
}

// managedFile is one file that setup writes or edits.
type managedFile struct {
	path string
	// description says what of ours the file holds.
	description string
	edit        editFunc
	// optional keeps the file out of the plan if it neither exists nor is wanted.
	optional bool
}

// Change is the planned change to one file.
type Change struct {
	Path string
	// Holds says what of ours is in it.
	Holds         string
	before, after string
}

// Action returns "create", "update", "delete" or "keep".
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

// Plan works out the change to every file without writing any, so that a file which cannot be edited leaves
// them all as they were.
func (w Wiring) Plan() ([]Change, error) {
	files, err := w.files()
	if err != nil {
		return nil, err
	}

	var changes []Change
	for _, file := range files {
		change, err := file.plan()
		if err != nil {
			return nil, fmt.Errorf("nothing was changed: %w", err)
		}
		staysAbsent := change.before == "" && change.after == ""
		if !file.optional || !staysAbsent {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

// plan reads the file and works out its new text.
func (f managedFile) plan() (Change, error) {
	limit := sizeLimit(f.path)
	const shorten = "shorten it and run setup again"

	data, err := disk.ReadLimited(f.path, limit)
	switch {
	case errors.Is(err, disk.ErrTooLarge):
		return Change{}, fmt.Errorf("%s is larger than the limit of %s; %s", f.path, describeSize(limit), shorten)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return Change{}, fmt.Errorf("%w; make it readable and run setup again", err)
	}

	before := string(data)
	after, err := keepingEncoding(before, f.edit)
	if err != nil {
		return Change{}, fmt.Errorf("%s: %w; fix the file and run setup again", f.path, err)
	}
	if len(after) > limit {
		return Change{}, fmt.Errorf("%s would grow past the limit of %s; %s", f.path, describeSize(limit), shorten)
	}
	return Change{Path: f.path, Holds: f.description, before: before, after: after}, nil
}

// keepingEncoding runs edit on a text without its byte order mark and Windows line ends, and then restores them.
func keepingEncoding(text string, edit editFunc) (string, error) {
	body, hasBOM := strings.CutPrefix(text, "\ufeff")
	usesCRLF := strings.Contains(body, "\r\n") && strings.Count(body, "\r\n") == strings.Count(body, "\n")
	if usesCRLF {
		body = strings.ReplaceAll(body, "\r\n", "\n")
	}

	body, err := edit(body)

	if usesCRLF {
		body = strings.ReplaceAll(body, "\n", "\r\n")
	}
	if hasBOM && body != "" {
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
	current, err := disk.ReadLimited(c.Path, sizeLimit(c.Path))
	if errors.Is(err, disk.ErrTooLarge) || string(current) != c.before {
		return fmt.Errorf("%s changed while setup was reading it; run setup again", c.Path)
	}

	text := c.after
	if text == "" && isRegularFile(c.Path) {
		return removeFile(c.Path)
	}
	if text == "" && isJSON(c.Path) {
		text = "{}\n" // a link is emptied rather than deleted, and must stay valid
	}

	mode := disk.FileMode
	if info, err := os.Stat(c.Path); err == nil {
		mode = info.Mode().Perm()
	}
	return disk.Replace(c.Path, []byte(text), mode, disk.Durable)
}

// isRegularFile reports whether a path is a file, and not a link to one.
func isRegularFile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular()
}

// removeFile deletes a file, and its directory if that is ours and is empty.
func removeFile(path string) error {
	err := os.Remove(path)
	if dir := filepath.Dir(path); filepath.Base(dir) == programName {
		_ = os.Remove(dir) // fails, as it should, if the user has put more there
	}
	return disk.WriteError(path, err)
}
