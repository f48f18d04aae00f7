package setup

import (
	"os"
	"path/filepath"

	"gh-monitor/cmd/harness"
	"gh-monitor/skills"
)

// skillFiles returns the copies of the skill to write or delete, so that each harness finds exactly one.
// Codex reads it from .agents. Gemini and OpenCode read that folder as well as their own, so they have a copy
// of their own only while Codex has none.
func (w Wiring) skillFiles(paths configPaths) []managedFile {
	own, shared := skillPath(paths.root), skillPath(paths.agents)
	if w.Harness == harness.Codex {
		return w.codexSkillFiles(own, shared)
	}

	if w.Harness != harness.Claude {
		if _, err := os.Stat(shared); err == nil && w.hasHooksOf(harness.Codex) {
			return append([]managedFile{keptSkill(shared)}, redundantSkill(own, shared)...)
		}
	}
	return []managedFile{w.skillFile(own)}
}

// codexSkillFiles writes the shared copy and deletes those that it makes redundant. For a removal it gives
// Gemini and OpenCode their own copies back.
func (w Wiring) codexSkillFiles(own, shared string) []managedFile {
	sharedFile := w.skillFile(shared)
	others := redundantSkill(own, shared) // the first release wrote the skill to Codex's own folder

	for _, other := range []harness.Name{harness.Gemini, harness.OpenCode} {
		otherPaths, err := Wiring{Harness: other, Project: w.Project}.paths()
		if err != nil || !w.hasHooksOf(other) {
			continue
		}

		path := skillPath(otherPaths.root)
		switch {
		case !w.Remove:
			others = append(others, redundantSkill(path, shared)...)
		case resolveLinks(path) == resolveLinks(shared):
			sharedFile = keptSkill(shared)
		default:
			others = append(others, keptSkill(path))
		}
	}
	return append([]managedFile{sharedFile}, others...)
}

// skillFile returns the copy of the skill that this wiring writes or removes.
func (w Wiring) skillFile(path string) managedFile {
	return managedFile{path: path, description: "skill", edit: w.replaceWith(skills.Monitor)}
}

func skillPath(root string) string { return filepath.Join(root, "skills", programName, "SKILL.md") }

// hasHooksOf reports whether setup has wired another harness in the same scope.
func (w Wiring) hasHooksOf(other harness.Name) bool {
	hooks, _ := Wiring{Harness: other, Project: w.Project}.inspect()
	return hooks != nil
}

// keptSkill returns a copy that another harness needs, which is written even while this one's wiring is removed.
func keptSkill(path string) managedFile {
	return managedFile{path: path, description: "skill", edit: fixedText(skills.Monitor)}
}

// redundantSkill returns the deletion of the copy at path, unless links make it the same file as shared.
func redundantSkill(path, shared string) []managedFile {
	if resolveLinks(path) == resolveLinks(shared) {
		return nil
	}
	return []managedFile{{path: path, description: "spare copy of the skill", edit: fixedText(""), optional: true}}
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
