package workspace

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/ref"
)

// Checkout returns the root of the worktree that holds dir, or dir itself outside one.
func Checkout(dir string) string {
	dir, _ = filepath.Abs(dir)
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}

	for at := dir; ; at = filepath.Dir(at) {
		if _, err := os.Lstat(filepath.Join(at, ".git")); err == nil {
			return at
		}
		if filepath.Dir(at) == at {
			return dir
		}
	}
}

// git runs git in a directory, and returns its trimmed output. That is empty if git is missing or fails,
// since a checkout is never required.
func git(ctx context.Context, dir string, args ...string) string {
	out, _ := exec.CommandContext(ctx, "git", append([]string{"-C", dir}, args...)...).Output()
	return strings.TrimSpace(string(out))
}

func gitConfig(ctx context.Context, dir, key string) string {
	return git(ctx, dir, "config", "--get", key)
}

type remote struct {
	name string
	repo forge.Repo
}

// remotes lists the remotes of a checkout that are on a forge.
func remotes(ctx context.Context, dir string) (all []remote) {
	for line := range strings.Lines(git(ctx, dir, "remote", "-v")) {
		fields := strings.Fields(line)
		if len(fields) < 3 || fields[2] != "(fetch)" {
			continue
		}
		if repo, ok := repoAtAddress(fields[1]); ok {
			all = append(all, remote{name: fields[0], repo: repo})
		}
	}
	return all
}

// repoAtAddress returns the repository that git reaches at an address. ok is false if that is on no forge.
func repoAtAddress(address string) (repo forge.Repo, ok bool) {
	// To git, what stands before a colon is an ssh host, unless it is a drive's letter.
	host, rest, hasColon := strings.Cut(address, ":")
	isBareSSHHost := hasColon && len(host) > 1 && !strings.ContainsAny(host, "@/") && !strings.HasPrefix(rest, "//")
	if isBareSSHHost {
		address = "git@" + address
	}

	repo, err := ref.ParseRepo(address)
	if err != nil || repo.Host == "" || !hasColon {
		return forge.Repo{}, false
	}
	if !strings.HasPrefix(address, "http") {
		repo.Host = webHostOfSSH(repo.Host)
	}
	return repo, true
}

func remoteNamed(all []remote, name string) (forge.Repo, bool) {
	for _, r := range all {
		if r.name == name {
			return r.repo, true
		}
	}
	return forge.Repo{}, false
}

// ghDefault returns the repository that `gh repo set-default` chose, if any.
func ghDefault(ctx context.Context, dir string, all []remote) (forge.Repo, bool) {
	for _, r := range all {
		chosen := gitConfig(ctx, dir, "remote."+r.name+".gh-resolved")
		if chosen == "base" {
			return r.repo, true
		}
		if repo, err := ref.ParseRepo(chosen); err == nil {
			return ref.Ref{Repo: repo}.In(r.repo).Repo, true
		}
	}
	return forge.Repo{}, false
}

// currentBranch returns the owner and name under which the forge knows the checked-out branch. A branch that
// tracks one of another name is usually just based on it, so that name counts only if git pushes there.
func currentBranch(ctx context.Context, dir string) (owner, branch string) {
	return pushedAs(ctx, dir, checkedOut(ctx, dir))
}

// checkedOut returns the local name of the branch that a checkout is on, or "".
func checkedOut(ctx context.Context, dir string) string {
	return git(ctx, dir, "symbolic-ref", "--quiet", "--short", "HEAD")
}

// pushedAs returns the owner and name under which the forge knows a local branch. An empty local name stands
// for a detached head.
func pushedAs(ctx context.Context, dir, local string) (owner, branch string) {
	if local == "" {
		return detachedSource(ctx, dir)
	}
	all := remotes(ctx, dir)
	if owner, branch, ok := pullSource(ctx, dir, local, all); ok {
		return owner, branch
	}

	pushed := git(ctx, dir, "for-each-ref", "--format=%(push:remotename) %(push:lstrip=2)", "refs/heads/"+local)
	name, tracking, _ := strings.Cut(pushed, " ")
	repo, _ := remoteNamed(all, cmp.Or(name, "origin"))
	// A remote's name can hold a slash, as those that tea adds do.
	branch, inRemote := strings.CutPrefix(tracking, name+"/")
	if !inRemote {
		_, branch, _ = strings.Cut(tracking, "/")
	}
	return repo.Owner, cmp.Or(branch, local)
}
