package ghtest

import (
	"net/url"
	"slices"
	"time"
)

type hook struct {
	objectID
	Active bool
	Events []string
	Config struct {
		URL         string
		Secret      string
		ContentType string `json:"content_type"`
	}
	createdAt time.Time
}

// requireAdmin hides hooks from everyone else.
func requireAdmin(handle func(*call) *reply) func(*call) *reply {
	return func(c *call) *reply {
		switch {
		case c.actor != nil && c.actor.isBot() && !c.hasRole(Admin):
			return c.missingPermission("repository_hooks=write")
		case !c.hasRole(Admin) || !c.token.hasAnyScope("repo", "public_repo", "admin:repo_hook"):
			return notFound().withHeader("X-Accepted-OAuth-Scopes", "admin:repo_hook, public_repo, repo")
		}
		return handle(c)
	}
}

func (c *call) hookJSON(h *hook) object {
	api := c.repoAPIURL(c.repo) + "/hooks/" + h.String()
	config := object{"url": h.Config.URL, "content_type": h.Config.ContentType, "insecure_ssl": "0"}
	if h.Config.Secret != "" {
		config["secret"] = "********"
	}
	return object{
		"type": "Repository", "id": h.id, "name": "web", "active": h.Active, "events": h.Events, "config": config,
		"created_at": timestamp(h.createdAt), "updated_at": timestamp(h.createdAt), "url": api, "test_url": api + "/test", "ping_url": api + "/pings",
		"last_response": object{"code": nil, "status": "unused", "message": nil},
	}
}

func (c *call) listHooks() *reply { return ok(paginate(c, c.repo.hooks, c.hookJSON)) }

func (c *call) createHook(in struct {
	hook
	Active *bool
}) *reply {
	h := &in.hook
	if target, err := url.Parse(h.Config.URL); err != nil || target.Host == "" || target.Scheme != "http" && target.Scheme != "https" {
		return validationError("Hook", "url", "url must be an http or https URL")
	}
	if slices.ContainsFunc(c.repo.hooks, func(other *hook) bool { return other.Config.URL == h.Config.URL }) {
		return validationError("Hook", "url", "Hook already exists on this repository")
	}
	h.objectID, h.createdAt, h.Active = c.server.newID("H", nil, nil), c.server.now(), in.Active == nil || *in.Active
	h.Events = ifElse(len(h.Events) == 0, []string{"push"}, h.Events)
	h.Config.ContentType = ifElse(h.Config.ContentType == "json", "json", "form")
	c.repo.hooks = append(c.repo.hooks, h)
	c.ping(h)
	return created(c.hookJSON(h))
}

func (c *call) ping(h *hook) *reply {
	c.queueDelivery(c.repo, h, "ping", object{"zen": "Keep it logically awesome.", "hook_id": h.id, "hook": c.hookJSON(h)})
	return noContent()
}

func withHook(handle func(*call, *hook) *reply) func(*call) *reply {
	return requireAdmin(func(c *call) *reply {
		if h := findLast(c.repo.hooks, func(h *hook) bool { return h.id == c.intParam("hook_id") }); h != nil {
			return handle(c, h)
		}
		return notFound()
	})
}

func (c *call) getHook(h *hook) *reply { return ok(c.hookJSON(h)) }

func (c *call) deleteHook(h *hook) *reply {
	c.repo.hooks = filter(c.repo.hooks, func(other *hook) bool { return other != h })
	return noContent()
}
