package workspace

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/cli/go-gh/v2/pkg/config"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/settings"
)

// Executable returns the path of this program.
func Executable() string {
	path, err := os.Executable()
	if err != nil {
		return programName
	}
	return path
}

var hasGH = sync.OnceValue(func() bool {
	_, err := exec.LookPath("gh")
	return err == nil
})

// program returns the words that run this tool on this machine: through gh wherever that works.
var program = sync.OnceValue(func() []string {
	if _, err := os.Stat(filepath.Join(config.DataDir(), "extensions", programName)); err == nil && hasGH() {
		return []string{"gh", "monitor"}
	}
	if _, err := exec.LookPath(programName); err == nil {
		return []string{programName}
	}
	return []string{filepath.ToSlash(Executable())}
})

// Program returns the words that begin a command of this tool, as in an event's next.
func Program() string { return ref.Shell(program()...) }

// Spell replaces "gh monitor" in a text with this program's own name, if the machine has no gh.
func Spell(advice string) string {
	if !strings.Contains(advice, "gh monitor") || hasGH() {
		return advice
	}
	return strings.ReplaceAll(advice, "gh monitor", programName)
}

// command returns a command line of this tool that names an agent. The agent's flags go after the operands
// and before any other flag.
func (w *Workspace) command(agent settings.Agent, args ...string) string {
	firstFlag := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--") })
	if firstFlag < 0 {
		firstFlag = len(args)
	}

	agentFlags := []string{"-R", w.shortestRepoName(agent.Repository.Repo), "--as", agent.ID}
	return ref.Shell(slices.Concat(program(), args[:firstFlag], agentFlags, args[firstFlag:])...)
}

// shortestRepoName returns OWNER/REPO for a repository on github.com whose name no other host has here, and
// HOST/OWNER/REPO otherwise.
func (w *Workspace) shortestRepoName(repo forge.Repo) string {
	sameName := reposNamed(w.lastRegistry().Repositories, forge.Repo{Owner: repo.Owner, Name: repo.Name})
	if repo.Host == "github.com" && len(sameName) == 1 {
		return repo.Path()
	}
	return repo.String()
}
