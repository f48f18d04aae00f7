package ghtest

import (
	"net/url"
	"slices"
	"time"
)

// hook is a repository's webhook.
type hook struct {
	objectID
	Active    bool
	Events    []string
	Config    hookConfig
	createdAt time.Time
}

type hookConfig struct {
	URL         string
	Secret      string
	ContentType string `json:"content_type"`
}

type hookInput struct {
	Active *bool // true if absent
	Events []string
	Config hookConfig
}

// requireAdmin wraps a handler so that only an administrator can use it. Other users get a 404, and Apps a
// 403.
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

func (c *call) hookJSON(hook *hook) object {
	api := c.repoAPIURL(c.repo) + "/hooks/" + hook.String()
	config := object{"url": hook.Config.URL, "content_type": hook.Config.ContentType, "insecure_ssl": "0"}
	if hook.Config.Secret != "" {
		config["secret"] = "********"
	}

	return object{
		"type":          "Repository",
		"id":            hook.id,
		"name":          "web",
		"active":        hook.Active,
		"events":        hook.Events,
		"config":        config,
		"created_at":    timestamp(hook.createdAt),
		"updated_at":    timestamp(hook.createdAt),
		"url":           api,
		"test_url":      api + "/test",
		"ping_url":      api + "/pings",
		"last_response": object{"code": nil, "status": "unused", "message": nil},
	}
}

func (c *call) listHooks() *reply { return ok(paginate(c, c.repo.hooks, c.hookJSON)) }

func (c *call) createHook(in hookInput) *reply {
	target, err := url.Parse(in.Config.URL)
	if err != nil || target.Host == "" || target.Scheme != "http" && target.Scheme != "https" {
		return validationError("Hook", "url", "url must be an http or https URL")
	}
	if slices.ContainsFunc(c.repo.hooks, func(other *hook) bool { return other.Config.URL == in.Config.URL }) {
		return validationError("Hook", "url", "Hook already exists on this repository")
	}

	hook := &hook{
		objectID:  c.server.newID("H", nil, nil),
		Active:    in.Active == nil || *in.Active,
		Events:    in.Events,
		Config:    in.Config,
		createdAt: c.server.now(),
	}
	if len(hook.Events) == 0 {
		hook.Events = []string{"push"}
	}
	if hook.Config.ContentType != "json" {
		hook.Config.ContentType = "form"
	}

	c.repo.hooks = append(c.repo.hooks, hook)
	c.ping(hook)
	return created(c.hookJSON(hook))
}

func (c *call) ping(hook *hook) *reply {
	c.queueDelivery(c.repo, hook, "ping", object{
		"zen":     "Keep it logically awesome.",
		"hook_id": hook.id,
		"hook":    c.hookJSON(hook),
	})
	return noContent()
}

// withHook wraps a handler that takes the webhook in the path.
func withHook(handle func(*call, *hook) *reply) func(*call) *reply {
	return requireAdmin(func(c *call) *reply {
		if hook := findLast(c.repo.hooks, func(hook *hook) bool {
			return hook.id == c.intParam("hook_id")
		}); hook != nil {
			return handle(c, hook)
		}
		return notFound()
	})
}

func (c *call) getHook(hook *hook) *reply { return ok(c.hookJSON(hook)) }

func (c *call) deleteHook(h *hook) *reply {
	c.repo.hooks = filter(c.repo.hooks, func(other *hook) bool { return other != h })
	return noContent()
}
