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
	return findLast(r.labels, func(label *label) bool { return strings.EqualFold(label.name, name) })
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

// removeLabel takes a label off an item, and reports whether it was on.
func (c *call) removeLabel(it *item, name string) bool {
	if !it.state.current.hasLabel(name) {
		return false
	}
	state := c.touchItem(it)
	state.labels = filter(state.labels, func(label *label) bool { return !strings.EqualFold(label.name, name) })
	c.emitItem(it, "unlabeled")
	return true
}

func (c *call) labelJSON(label *label) object {
	return object{
		"id":          label.id,
		"node_id":     label.nodeID,
		"url":         c.repoAPIURL(label.repo) + "/labels/" + url.PathEscape(label.name),
		"name":        label.name,
		"color":       label.color,
		"default":     false,
		"description": label.description,
		"archived_at": nil,
		"archived_by": nil,
	}
}

func rightsRequired() *reply {
	return errorReply(http.StatusForbidden, "Must have admin rights to Repository.")
}

func (c *call) listLabels() *reply { return ok(paginate(c, c.repo.labels, c.labelJSON)) }

func (c *call) getLabel() *reply {
	if label := c.repo.label(c.params["name"]); label != nil {
		return ok(c.labelJSON(label))
	}
	return notFound()
}

func (c *call) createLabel(in struct{ Name, Color, Description string }) *reply {
	if !c.hasRole(Write) {
		return notFound()
	}
	if in.Name == "" || c.repo.label(in.Name) != nil {
		rep := errorReply(http.StatusUnprocessableEntity, "Validation Failed")
		rep.value.(object)["errors"] = []object{{
			"resource": "Label",
			"field":    "name",
			"code":     ifElse(in.Name == "", "missing_field", "already_exists"),
		}}
		return rep
	}

	label := c.ensureLabel(in.Name)
	label.color = cmp.Or(in.Color, label.color)
	label.description = in.Description
	return created(c.labelJSON(label))
}

func (c *call) listItemLabels() *reply {
	return ok(paginate(c, c.item.state.asOf(c.asOf).labels, c.labelJSON))
}

// postItemLabels adds labels to an item. That takes triage access, or write access if a label must be created.
func (c *call) postItemLabels() *reply {
	// The body is {"labels": [...]}, or the bare list.
	var in struct{ Labels []string }
	err := json.Unmarshal(c.body, &in)
	if err != nil {
		err = json.Unmarshal(c.body, &in.Labels)
	}
	if err != nil || len(in.Labels) == 0 {
		return validationError("Label", "labels", "labels must be a list of names")
	}

	for _, name := range in.Labels {
		needed := ifElse(c.repo.label(name) == nil, Write, Triage)
		if !c.hasRole(needed) {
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
