package ghtest

import "gh-monitor/cycle/forge/forgetest"

// SetOwner transfers the repository to another account. As on GitHub, the old name redirects to the new one,
// and collaborators keep their access.
func (w *World) SetOwner(owner forgetest.User) {
	w.act(owner, func(c *call) {
		c.repo.owner = c.actor
		c.repo.roles[c.actor] = Admin
		c.rename(c.repo.name)
	})
}
