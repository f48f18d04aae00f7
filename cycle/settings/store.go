package settings

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/disk"
)

// The keys that are not settings.
const (
	rosterKey     = "roster"
	peopleKey     = "people"
	repositoryKey = "repository"
	agentKey      = "agent"
)

// Store is the directory of settings files.
type Store string

// Scope names one settings file. The zero Scope is the global one.
type Scope struct {
	Repo  string // Repository.Dir
	Agent string
}

// Level returns "agent", "repository" or "global".
func (s Scope) Level() string {
	switch {
	case s.Agent != "":
		return "agent"
	case s.Repo != "":
		return "repository"
	}
	return "global"
}

// host returns the host of the scope's repository, as its directory is named.
func (s Scope) host() string {
	host, _, _ := strings.Cut(filepath.ToSlash(s.Repo), "/")
	return host
}

// Path returns the path of the scope's file.
func (st Store) Path(s Scope) string {
	if s.Agent != "" {
		return filepath.Join(string(st), s.Repo, "agents", disk.Name(s.Agent)+".yml")
	}
	return filepath.Join(string(st), s.Repo, "config.yml")
}

// Profile is everything that applies in one scope.
type Profile struct {
	Settings
	Roster bus.Roster
	People bus.People
	// Origin is the Level that each setting comes from, where it is not the default.
	Origin map[string]string
}

// Load reads the scope's file and the wider ones. The narrowest value wins.
func (st Store) Load(s Scope) (Profile, error) {
	p := Profile{Settings: Defaults(), Roster: bus.Roster{}, Origin: map[string]string{}}
	widestFirst := slices.Compact([]Scope{{}, {Repo: s.Repo}, s})
	for _, scope := range widestFirst {
		f, err := readFile(st.Path(scope))
		if err != nil {
			return p, err
		}
		if err := p.apply(f, scope); err != nil {
			return p, err
		}
	}
	return p, nil
}

// apply overrides the profile with what one file sets.
func (p *Profile) apply(f *file, scope Scope) error {
	for key, node := range pairs(f.root()) {
		name := normalizeKey(key.Value)
		inRepository := scope.Level() == "repository"

		var err error
		switch {
		case name == rosterKey && inRepository:
			p.Roster, err = readRoster(f, scope)
		case name == rosterKey:
			const text = "a roster belongs to a repository; remove it here and use `gh monitor trust add`"
			err = f.errorAt(key, errors.New(text))
		case name == peopleKey && inRepository:
			p.People, err = readPeople(f)
		case name == peopleKey:
			const text = "people belong to a repository; remove them here and use `gh monitor trust add LOGIN --person`"
			err = f.errorAt(key, errors.New(text))
		case name == scope.Level() && scope != Scope{}:
			// This is the "repository" or "agent" section, which Registry reads.
		default:
			err = p.applySetting(f, key, node, scope)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Profile) applySetting(f *file, key, node *yaml.Node, scope Scope) error {
	setting, err := Find(key.Value)
	if err != nil {
		return f.errorAt(key, err)
	}
	if !isList(setting.field(&p.Settings)) && node.Kind == yaml.SequenceNode {
		return f.errorAt(key, fmt.Errorf("%s takes one value, not a list; "+
			"write it on one line, in quotes if it starts with a bracket", setting.Name))
	}

	text, err := f.textOf(node)
	if err != nil || node.Tag == nullTag {
		return err
	}
	if err := setting.Set(&p.Settings, text); err != nil {
		return f.errorAt(key, err)
	}
	p.Origin[setting.Name] = scope.Level()
	return nil
}

// Change is a new value for a setting.
type Change struct {
	Setting Setting
	Value   string
}

// ParseChange validates a setting's name and value, and returns the value in its normal form.
func ParseChange(name, text string) (Change, error) {
	setting, err := Find(name)
	if err != nil {
		return Change{}, err
	}
	var parsed Settings
	err = setting.Set(&parsed, text)
	return Change{Setting: setting, Value: setting.Get(parsed)}, err
}
