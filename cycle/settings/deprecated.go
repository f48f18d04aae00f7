package settings

import "context"

// SaveRepository replaces what is recorded of a repository.
//
// Deprecated: It undoes whatever was written since r was read. Use
// Editor.AddRepository or Editor.EditRepository.
func (st Store) SaveRepository(ctx context.Context, r Repository) error {
	return st.Update(ctx, func(ed Editor) error { return ed.replaceRepository(r) })
}

// SaveAgent replaces what is recorded of an agent and its repository.
//
// Deprecated: It undoes whatever was written since a was read. Use Editor.EditAgent.
func (st Store) SaveAgent(ctx context.Context, a Agent) error {
	return st.Update(ctx, func(ed Editor) error {
		if err := ed.replaceRepository(a.Repository); err != nil {
			return err
		}
		return ed.editFile(a.Scope(), func(f *file) error { return encodeSection(f, agentKey, a) })
	})
}

func (ed Editor) replaceRepository(r Repository) error {
	return ed.editFile(r.Scope(), func(f *file) error { return encodeRepository(f, r) })
}
