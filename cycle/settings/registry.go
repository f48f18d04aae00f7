package settings

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Registry is every repository and agent on this machine.
type Registry struct {
	Repositories []Repository
	Agents       []Agent
	// Broken has an error for each file that could not be read, by its scope's
	// directory, so that one typo does not stop the agents of other repositories.
	Broken map[string]error
}

// Registry reads the files of all repositories and agents.
func (st Store) Registry() Registry {
	all := Registry{Broken: map[string]error{}}
	hostDirs := st.subdirectories([]string{""})
	ownerDirs := st.subdirectories(hostDirs)
	for _, dir := range st.subdirectories(ownerDirs) {
		repo, err := st.readRepository(dir)
		if err != nil {
			all.Broken[dir] = err
		}
		if repo.Dir == "" {
			continue // the directory has no settings file
		}
		all.Repositories = append(all.Repositories, repo)

		for _, id := range st.agentIDs(repo) {
			agent, err := st.readAgent(repo, id)
			if err != nil {
				all.Broken[agent.Dir()] = err
			}
			all.Agents = append(all.Agents, agent)
		}
	}
	return all
}

// agentIDs lists the agents that have a settings file in a repository.
func (st Store) agentIDs(repo Repository) (ids []string) {
	files, _ := os.ReadDir(filepath.Join(string(st), repo.Dir, "agents"))
	for _, entry := range files {
		name, isYAML := strings.CutSuffix(entry.Name(), ".yml")
		if isYAML && !strings.HasPrefix(name, ".") {
			ids = append(ids, strings.Trim(name, "+")) // disk.Name puts + around a reserved name
		}
	}
	return ids
}

// subdirectories lists the directories and links in each of dirs. All paths are relative to the store.
func (st Store) subdirectories(dirs []string) (children []string) {
	for _, dir := range dirs {
		entries, _ := os.ReadDir(filepath.Join(string(st), dir))
		for _, entry := range entries {
			if !entry.Type().IsRegular() {
				children = append(children, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return children
}

// Of lists the agents of one repository.
func (all Registry) Of(repo Repository) []Agent {
	return slices.DeleteFunc(slices.Clone(all.Agents), func(a Agent) bool { return a.Repository.Dir != repo.Dir })
}

// Problem returns the error from reading an agent's file or its repository's, or nil.
func (all Registry) Problem(a Agent) error {
	return cmp.Or(all.Broken[a.Repository.Dir], all.Broken[a.Dir()])
}
