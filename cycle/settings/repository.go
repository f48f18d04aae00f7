package settings

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/ref"
)

// Repository is a repository that has been set up on this machine.
type Repository struct {
	// Dir is where its settings and state are, under their roots. It comes from
	// the first name that the repository had here, and stays after a rename.
	Dir     string
	Repo    forge.Repo
	ID      string   // the forge's, if it has been asked
	Forge   string   // as in forge.Capabilities.Name
	Aliases []string // other names it has had, as in forge.Repo.Key
}

// NewRepository returns the record for a repository that has not been set up yet.
func NewRepository(repo forge.Repo) Repository {
	dir := filepath.Join(disk.Name(repo.Host), disk.Name(repo.Owner), disk.Name(repo.Name))
	return Repository{Dir: dir, Repo: repo}
}

// Scope returns the scope of the repository's settings file.
func (r Repository) Scope() Scope { return Scope{Repo: r.Dir} }

// Named reports whether repo is one of its names, under any spelling of the host. An empty host matches any.
func (r Repository) Named(repo forge.Repo) bool {
	if repo.Host != "" && !ref.SameHost(repo.Host, r.Repo.Host) {
		return slices.Contains(r.Aliases, repo.Key())
	}
	repo.Host = r.Repo.Host
	return repo.Key() == r.Repo.Key() || slices.Contains(r.Aliases, repo.Key())
}

// CurrentName returns its present name for any name that it has had. Another repository gets its canonical host.
func (r Repository) CurrentName(repo forge.Repo) forge.Repo {
	if r.Named(repo) {
		return r.Repo
	}
	return ref.Canonical(repo)
}

// repositorySection is how a Repository is written in its settings file.
type repositorySection struct {
	Name    string   `yaml:"name"`
	ID      string   `yaml:"id,omitempty"`
	Forge   string   `yaml:"forge,omitempty"`
	Aliases []string `yaml:"aliases,omitempty"`
}

// readRepository reads a repository's settings file, and returns the zero Repository if there is none.
// If the file does not name the repository, as one written by hand will not, the name comes from dir.
func (st Store) readRepository(dir string) (Repository, error) {
	parts := strings.Split(filepath.ToSlash(dir), "/")
	host := strings.ReplaceAll(parts[0], "_", ":") // disk.Name writes the colon before a port as _
	repo := Repository{Dir: dir, Repo: forge.Repo{Host: host, Owner: parts[1], Name: parts[2]}}

	f, err := readFile(st.Path(repo.Scope()))
	if err != nil {
		return repo, err
	}
	if !f.exists {
		return Repository{}, nil
	}
	return decodeRepository(f, repo)
}

// decodeRepository reads the file's repository section. It returns fallback if that
// names no repository, and with any error.
func decodeRepository(f *file, fallback Repository) (Repository, error) {
	section, err := decodeSection[repositorySection](f, repositoryKey, "name", "id", "forge", "aliases")
	if err != nil || section.Name == "" {
		return fallback, err
	}
	named, err := ref.ParseRepo(section.Name)
	if err != nil || named.Host == "" {
		return fallback, fmt.Errorf("%s: the repository's name must be HOST/OWNER/REPO; fix the file", f.path)
	}

	return Repository{
		Dir:     fallback.Dir,
		Repo:    named,
		ID:      section.ID,
		Forge:   section.Forge,
		Aliases: section.Aliases,
	}, nil
}

func encodeRepository(f *file, r Repository) error {
	section := repositorySection{Name: r.Repo.String(), ID: r.ID, Forge: r.Forge, Aliases: r.Aliases}
	return encodeSection(f, repositoryKey, section)
}
