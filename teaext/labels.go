package teaext

import (
	"context"
	"slices"
	"strings"

	"gh-monitor/cycle/forge"
)

const labelColor = "#ededed"

// AddLabel puts a label on an item, and creates the label if necessary. It goes by id, because the
// forge ignores an unknown name, and attaches both labels if two share one.
func (c *client) AddLabel(ctx context.Context, repo forge.Repo, number int, name string) error {
	to, err := c.Resolve(ctx, repo)
	if err != nil {
		return err
	}

	id, err := c.ensureLabel(ctx, repo, to, name)
	if err != nil {
		return err
	}
	if err := c.verifyName(ctx, repo, to); err != nil {
		return err
	}

	payload := struct {
		Labels []int64 `json:"labels"`
	}{Labels: []int64{id}}
	attached, err := pagedList[label]{}.fetchPage(ctx, c, postRequest(to, payload, "issues/%d/labels", number))
	if err == nil && len(idsWithName(attached.rows, name)) == 0 {
		return forge.Errorf(forge.Unavailable, "try again",
			"%s did not attach the label %q to %s#%d", c.login.Host, name, to.Repo.Path(), number)
	}
	return err
}

// ensureLabel returns the id of the oldest label of that name, and creates one if there is none. The
// forge accepts a name twice, so agents that race to create it agree on the oldest and delete their
// own.
func (c *client) ensureLabel(ctx context.Context, repo forge.Repo, to forge.RepoInfo, name string) (int64, error) {
	labels := getRequest(to.Repo, "labels")
	ids, err := c.labelIDs(ctx, labels, name)
	if err != nil {
		return 0, err
	}
	if len(ids) > 0 {
		return slices.Min(ids), nil
	}
	if err := c.verifyName(ctx, repo, to); err != nil {
		return 0, err
	}

	payload := struct {
		Name  string `json:"name"`
		Color string `json:"color"`
	}{Name: name, Color: labelColor}
	created, _, err := fetch[label](ctx, c, postRequest(to, payload, "labels"))
	if err != nil {
		return 0, err
	}

	ids, err = c.labelIDs(ctx, labels, name)
	if err != nil {
		return 0, err
	}
	oldest := slices.Min(append(ids, created.ID))
	if oldest != created.ID {
		_ = c.sendDelete(ctx, deleteRequest(to, "labels/%d", created.ID)) // if this fails, the duplicate is never used
	}
	return oldest, nil
}

// RemoveLabel takes off every label of that name, an organisation's too.
func (c *client) RemoveLabel(ctx context.Context, repo forge.Repo, number int, name string) error {
	ids, err := readPinned(ctx, c, repo, func(current forge.Repo) ([]int64, error) {
		return c.labelIDs(ctx, getRequest(current, "issues/%d/labels", number), name)
	})
	if err != nil || len(ids) == 0 {
		return err
	}

	from, err := c.Resolve(ctx, repo)
	if err != nil {
		return err
	}

	for _, id := range ids {
		if err := c.sendDelete(ctx, deleteRequest(from, "issues/%d/labels/%d", number, id)); err != nil {
			return err
		}
	}
	return nil
}

// labelIDs reads a list of labels, and returns the ids of those with that name.
func (c *client) labelIDs(ctx context.Context, req request, name string) ([]int64, error) {
	labels, _, err := pagedList[label]{noun: "labels", req: req, unpaged: true}.readAll(ctx, c)
	return idsWithName(labels, name), err
}

func idsWithName(labels []label, name string) []int64 {
	var ids []int64
	for _, l := range labels {
		if strings.EqualFold(l.Name, name) {
			ids = append(ids, l.ID)
		}
	}
	return ids
}
