package setup

import (
	"os"
	"path/filepath"

	"gh-monitor/cmd/harness"
	"gh-monitor/skills"
)

// skillFiles places the skill so that each harness finds one copy. Codex reads it from .agents. Gemini and
// OpenCode read that folder as well as their own, so they have a copy of their own only while Codex has none.
func (w Wiring) skillFiles(paths configPaths) []managedFile {
	own, shared := skillPath(paths.root), skillPath(paths.agents)
	wanted := managedFile{path: own, description: "skill", edit: w.replaceWith(skills.Monitor)}
	if w.Harness == harness.Claude {
		return []managedFile{wanted}
	}

	if w.Harness != harness.Codex {
		if _, err := os.Stat(shared); err != nil || !w.hasHooksOf(harness.Codex) {
			return []managedFile{wanted}
		}
		return append([]managedFile{keptSkill(shared)}, redundantSkill(own, shared)...)
	}

	// The first release wrote the skill to Codex's own folder.
	wanted.path = shared
	files := append([]managedFile{wanted}, redundantSkill(own, shared)...)
	for _, other := range []harness.Name{harness.Gemini, harness.OpenCode} {
		theirs, err := Wiring{Harness: other, Project: w.Project}.paths()
		if err != nil || !w.hasHooksOf(other) {
			continue
		}
		switch path := skillPath(theirs.root); {
		case !w.Remove:
			files = append(files, redundantSkill(path, shared)...)
		case resolveLinks(path) == resolveLinks(shared):
			files[0] = keptSkill(shared)
		default:
			files = append(files, keptSkill(path))
		}
	}
	return files
}

func skillPath(root string) string { return filepath.Join(root, "skills", programName, "SKILL.md") }

// hasHooksOf reports whether setup has wired another harness in the same scope.
func (w Wiring) hasHooksOf(other harness.Name) bool {
	hooks, _ := Wiring{Harness: other, Project: w.Project}.inspect()
	return hooks != nil
}

// keptSkill writes a copy that another harness needs, even while this one's wiring is removed.
func keptSkill(path string) managedFile {
	return managedFile{path: path, description: "skill", edit: func(string) (string, error) { return skills.Monitor, nil }}
}

// redundantSkill deletes the copy at path, unless links make it the same file as shared.
func redundantSkill(path, shared string) []managedFile {
	if resolveLinks(path) == resolveLinks(shared) {
		return nil
	}
	deleted := func(string) (string, error) { return "", nil }
	return []managedFile{{path: path, description: "spare copy of the skill", edit: deleted, optional: true}}
}

// resolveLinks follows the links in a path whose end may not exist yet.
func resolveLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if filepath.Dir(path) == path {
		return path
	}
	return filepath.Join(resolveLinks(filepath.Dir(path)), filepath.Base(path))
}
