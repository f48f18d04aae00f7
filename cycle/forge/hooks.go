package forge

import "context"

// Hooks manages repository webhooks.
type Hooks interface {
	Hooks(ctx context.Context, repo Repo) ([]Hook, error)
	// AddHook subscribes url to every event that can change a comment, a pull
	// request or a run, signed with HMAC-SHA256 under secret.
	AddHook(ctx context.Context, repo Repo, url, secret string) (Hook, error)
	RemoveHook(ctx context.Context, repo Repo, id string) error
}

// Hook is a repository webhook.
type Hook struct {
	ID     string `json:"id"`
	URL    string `json:"url"`
	Active bool   `json:"active"`
}
