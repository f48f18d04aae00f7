package ghtest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
)

type label struct {
	objectID
	repo                     *repo
	name, color, description string
}

func (r *repo) label(name string) *label {
	return findLast(r.labels, func(l *label) bool { return strings.EqualFold(l.name, name) })
}

func (c *call) ensureLabel(name string) *label {
	l := c.repo.label(name)
	if l == nil {
		l = &label{objectID: c.server.newID("LA", nil, nil), repo: c.repo, name: name, color: "ededed"}
		c.repo.labels = append(c.repo.labels, l)
	}
	return l
}

func (c *call) addLabel(it *item, name string) {
	if !it.state.current.hasLabel(name) {
		state := c.touchItem(it)
		state.labels = append(state.labels, c.ensureLabel(name))
		c.emitItem(it, "labeled")
	}
}

func (c *call) removeLabel(it *item, name string) bool {
	if !it.state.current.hasLabel(name) {
		return false
	}
	state := c.touchItem(it)
	state.labels = filter(state.labels, func(l *label) bool { return !strings.EqualFold(l.name, name) })
	c.emitItem(it, "unlabeled")
	return true
}

func (c *call) labelJSON(l *label) object {
	return object{
		"id": l.id, "node_id": l.nodeID, "url": c.repoAPIURL(l.repo) + "/labels/" + url.PathEscape(l.name), "name": l.name,
		"color": l.color, "default": false, "description": l.description, "archived_at": nil, "archived_by": nil,
	}
}

func rightsRequired() *reply {
	return errorReply(http.StatusForbidden, "Must have admin rights to Repository.")
}

func (c *call) listLabels() *reply { return ok(paginate(c, c.repo.labels, c.labelJSON)) }

func (c *call) getLabel() *reply {
	if l := c.repo.label(c.params["name"]); l != nil {
		return ok(c.labelJSON(l))
	}
	return notFound()
}

func (c *call) createLabel(in struct{ Name, Color, Description string }) *reply {
	if !c.hasRole(Write) {
		return notFound()
	}
	if in.Name == "" || c.repo.label(in.Name) != nil {
		rep := errorReply(http.StatusUnprocessableEntity, "Validation Failed")
		rep.value.(object)["errors"] = []object{{"resource": "Label", "field": "name", "code": ifElse(in.Name == "", "missing_field", "already_exists")}}
		return rep
	}
	l := c.ensureLabel(in.Name)
	l.color, l.description = cmp.Or(in.Color, l.color), in.Description
	return created(c.labelJSON(l))
}

func (c *call) listItemLabels() *reply {
	return ok(paginate(c, c.item.state.asOf(c.asOf).labels, c.labelJSON))
}

func (c *call) postItemLabels() *reply {
	var in struct{ Labels []string }
	if json.Unmarshal(c.body, &in) != nil && json.Unmarshal(c.body, &in.Labels) != nil || len(in.Labels) == 0 {
		return validationError("Label", "labels", "labels must be a list of names")
	}
	for _, name := range in.Labels {
		if !c.hasRole(ifElse(c.repo.label(name) == nil, Write, Triage)) {
			return rightsRequired()
		}
	}
	for _, name := range in.Labels {
		c.addLabel(c.item, name)
	}
	return c.listItemLabels()
}

func (c *call) deleteItemLabel() *reply {
	if !c.hasRole(Triage) {
		return rightsRequired()
	}
	if !c.removeLabel(c.item, c.params["name"]) {
		return errorReply(http.StatusNotFound, "Label does not exist")
	}
	return c.listItemLabels()
}
