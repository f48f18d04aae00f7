package ghtest

import (
	"net/http"
	"strings"

	"gh-monitor/cycle/forge/forgetest"
)

// SetAssociation fixes a user's author association, whatever their role. In an organization a MEMBER
// may be unable to write, and a maintainer whose membership is private reads as a CONTRIBUTOR to an App.
func (w *World) SetAssociation(as forgetest.User, association string) {
	w.act(as, func(c *call) {
		if c.repo.associations == nil {
			c.repo.associations = map[*account]string{}
		}
		c.repo.associations[c.actor] = association
	})
}

func (c *call) getPermission() *reply {
	if !c.hasRole(Write) {
		return errorReply(http.StatusForbidden, "Must have push access to view collaborator permission.")
	}
	a := c.server.accounts[strings.ToLower(c.params["username"])]
	if a == nil {
		return notFound()
	}
	permission := permissionNames[c.repo.role(a)]
	user := c.userObject(a).with(object{"role_name": permission})
	return ok(object{"permission": permission, "role_name": permission, "user": user})
}

// permissionNames holds each role's name in the collaborators API.
var permissionNames = map[Role]string{NoAccess: "none", Read: "read", Triage: "read", Write: "write", Admin: "admin"}
