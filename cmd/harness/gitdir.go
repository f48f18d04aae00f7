package harness

import (
	"os"
	"path/filepath"
	"strings"
)

// GitDir returns the git directory that a checkout shares with its other worktrees, or "" outside git. It
// reads git's files itself rather than run git, since hooks ask this in every directory.
func GitDir(checkout string) string {
	if checkout == "" {
		return ""
	}

	dir := filepath.Join(checkout, ".git")
	if link, err := os.ReadFile(dir); err == nil {
		dir = resolveGitPath(checkout, strings.TrimPrefix(string(link), "gitdir:"))
	}
	if common, err := os.ReadFile(filepath.Join(dir, "commondir")); err == nil {
		dir = resolveGitPath(dir, string(common))
	}

	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return ""
	}
	return resolved
}

// resolveGitPath resolves a path that git has written into a file in the directory from.
func resolveGitPath(from, path string) string {
	path = filepath.FromSlash(strings.TrimSpace(path))
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(from, path)
}
