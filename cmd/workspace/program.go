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

// Executable is the path of this program.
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

// program is how to run this tool here: through gh wherever that works.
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

// Spell words advice for a machine that has no gh to run this tool through.
func Spell(advice string) string {
	if !strings.Contains(advice, "gh monitor") || hasGH() {
		return advice
	}
	return strings.ReplaceAll(advice, "gh monitor", programName)
}

// command puts the agent's flags after the operands and before any other flag.
func (w *Workspace) command(agent settings.Agent, args ...string) string {
	at := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--") })
	if at < 0 {
		at = len(args)
	}
	repo := agent.Repository.Repo
	where := repo.String()
	namesakes := slices.DeleteFunc(slices.Clone(w.lastRegistry().Repositories), func(r settings.Repository) bool {
		return !r.Named(forge.Repo{Owner: repo.Owner, Name: repo.Name})
	})
	if repo.Host == "github.com" && len(namesakes) == 1 {
		where = repo.Path()
	}
	return ref.Shell(slices.Concat(program(), args[:at], []string{"-R", where, "--as", agent.ID}, args[at:])...)
}
