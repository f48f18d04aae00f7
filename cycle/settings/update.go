package settings

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/disk"
)

// Editor changes settings files while the store's lock is held. Each method reads
// its file afresh, so it keeps what other processes have written, and saves it
// before returning. An Editor is valid only inside the Update that made it.
type Editor struct{ store Store }

// Update runs edit with no other change to any settings file in between. All agents
// share the lock, so edit must not wait for a forge, or call a method of Store that
// writes. If edit fails, the files that it has saved stay saved.
func (st Store) Update(ctx context.Context, edit func(Editor) error) error {
	unlock, err := disk.Lock(ctx, filepath.Join(string(st), ".lock"))
	if err != nil {
		return err
	}
	defer unlock()
	return edit(Editor{store: st})
}

// editFile reads the scope's file, applies change and saves it.
func (ed Editor) editFile(s Scope, change func(*file) error) error {
	f, err := readFile(ed.store.Path(s))
	if err != nil {
		return err
	}
	if err := change(f); err != nil {
		return err
	}
	return f.save()
}

// Set writes settings into the scope's file.
func (ed Editor) Set(s Scope, changes ...Change) error {
	return ed.editFile(s, func(f *file) error {
		for _, c := range changes {
			n := &yaml.Node{Kind: yaml.ScalarNode, Value: c.Value}
			if n.ShortTag() == nullTag { // unquoted, it would be read back as not set
				n.Style = yaml.DoubleQuotedStyle
			}
			f.put(c.Setting.Name, n)
		}
		return nil
	})
}

// Unset removes a setting from the scope's file, so that a wider one applies.
func (ed Editor) Unset(s Scope, setting Setting) error {
	return ed.editFile(s, func(f *file) error {
		f.put(setting.Name, nil)
		return nil
	})
}

// EditRepository changes what is recorded of a repository, and returns the result.
// change starts from the file, or from repo if the file names no repository yet.
func (ed Editor) EditRepository(repo Repository, change func(*Repository)) (Repository, error) {
	err := ed.editFile(repo.Scope(), func(f *file) (err error) {
		repo, err = decodeRepository(f, repo)
		if err != nil {
			return err
		}
		change(&repo)
		return encodeRepository(f, repo)
	})
	return repo, err
}

// AddRepository records a repository, and returns the result. If it is
// there already, it only gains the id, forge and aliases that it lacks: the
// caller's copy may be older than the file.
func (ed Editor) AddRepository(repo Repository) (Repository, error) {
	return ed.EditRepository(repo, func(saved *Repository) {
		saved.ID = cmp.Or(saved.ID, repo.ID)
		saved.Forge = cmp.Or(saved.Forge, repo.Forge)
		for _, alias := range repo.Aliases {
			if !slices.Contains(saved.Aliases, alias) {
				saved.Aliases = append(saved.Aliases, alias)
			}
		}
	})
}

// EditAgent changes what is recorded of an agent, and returns the result. An agent
// that is new starts with its id alone. Its repository must be recorded already.
func (ed Editor) EditAgent(repo Repository, id string, change func(*Agent)) (Agent, error) {
	agent := Agent{Repository: repo, ID: id}
	err := ed.editFile(agent.Scope(), func(f *file) (err error) {
		agent, err = decodeAgent(f, repo, id)
		if err != nil {
			return err
		}
		change(&agent)
		return encodeSection(f, agentKey, agent)
	})
	return agent, err
}

// Set is Editor.Set in an Update of its own.
func (st Store) Set(ctx context.Context, s Scope, changes ...Change) error {
	return st.Update(ctx, func(ed Editor) error { return ed.Set(s, changes...) })
}

// Unset is Editor.Unset in an Update of its own.
func (st Store) Unset(ctx context.Context, s Scope, setting Setting) error {
	return st.Update(ctx, func(ed Editor) error { return ed.Unset(s, setting) })
}

// EditRoster is Editor.EditRoster in an Update of its own.
func (st Store) EditRoster(ctx context.Context, repo Repository, change func(bus.Roster) error) error {
	return st.Update(ctx, func(ed Editor) error { return ed.EditRoster(repo, change) })
}
