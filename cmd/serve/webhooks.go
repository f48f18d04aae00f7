package serve

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"gh-monitor/cycle"
	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/settings"
)

// Webhooks manages this machine's one hook on a repository, and touches no other.
type Webhooks struct {
	Machine    *cycle.Machine
	Repository settings.Repository
	Forge      forge.Hooks
}

// Webhook is that hook, without its secret.
type Webhook struct {
	ID  string `json:"id"`
	URL string `json:"url"`
	// State is active, inactive, or missing if it was deleted on the forge.
	State string `json:"state"`
}

func newWebhook(hook forge.Hook) Webhook {
	if hook.Active {
		return Webhook{hook.ID, hook.URL, "active"}
	}
	return Webhook{hook.ID, hook.URL, "inactive"}
}

// CheckURL refuses an address that no forge could deliver to.
func CheckURL(address string) error {
	switch u, err := url.Parse(address); {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return errors.New("--url needs the address at which the forge reaches `serve --listen`; write it like https://hooks.example.com/")
	case u.User != nil:
		return errors.New("the address holds a login, which the repository's admins could read; leave it out, since deliveries are signed")
	}
	return nil
}

// lookUp reads the record and the forge's hooks. own is the recorded one's index, or -1.
func (w Webhooks) lookUp(ctx context.Context) (r webhookRecord, hooks []forge.Hook, own int, err error) {
	if r, err = readRecord(w.recordPath()); err == nil {
		hooks, err = w.Forge.Hooks(ctx, w.Repository.Repo)
	}
	return r, hooks, slices.IndexFunc(hooks, r.matches), err
}

func (w Webhooks) lock(ctx context.Context) (unlock func(), err error) {
	return disk.Lock(ctx, filepath.Join(w.Machine.StateDir, ".webhooks.lock"))
}

// Add adds the hook, unless it is there already.
func (w Webhooks) Add(ctx context.Context, address string) (hook Webhook, added bool, err error) {
	unlock, err := w.lock(ctx)
	if err != nil {
		return hook, false, err
	}
	defer unlock()
	r, hooks, own, err := w.lookUp(ctx)
	switch {
	case err != nil:
		return hook, false, err
	case own >= 0:
		return newWebhook(hooks[own]), false, w.saveID(r, hooks[own])
	case slices.ContainsFunc(hooks, func(h forge.Hook) bool { return h.URL == address }):
		return hook, false, fmt.Errorf("%s has a webhook for that address whose secret this machine does not hold; delete it in the repository's settings, or use another --url", w.Repository.Repo.Path())
	}
	// The secret is saved first: the forge may deliver before it replies, or never reply.
	r = webhookRecord{Repo: w.Repository.Repo, URL: address, Secret: rand.Text() + rand.Text()}
	if err := w.saveRecord(r); err != nil {
		return hook, false, err
	}
	made, err := w.Forge.AddHook(ctx, r.Repo, address, r.Secret)
	if err != nil {
		if made, err = w.recoverFromFailedAdd(ctx, r, err); err != nil {
			return hook, false, err
		}
	}
	return newWebhook(made), true, w.saveID(r, made)
}

// recoverFromFailedAdd finds a hook whose reply was lost, or else forgets the secret.
func (w Webhooks) recoverFromFailedAdd(ctx context.Context, r webhookRecord, failure error) (forge.Hook, error) {
	unsure := forge.Is(failure, forge.Unavailable) || ctx.Err() != nil
	// A forge may quote the request in its refusal.
	if strings.Contains(failure.Error(), r.Secret) {
		failure = errors.New(strings.ReplaceAll(failure.Error(), r.Secret, "[secret]"))
	}
	if unsure {
		_, hooks, own, err := w.lookUp(ctx)
		if err != nil {
			return forge.Hook{}, fmt.Errorf("%w; the hook may exist, which running the command again settles", failure)
		}
		if own >= 0 {
			return hooks[own], nil
		}
	}
	return forge.Hook{}, errors.Join(failure, w.deleteRecord())
}

func (w Webhooks) saveID(r webhookRecord, hook forge.Hook) error {
	if r.ID == hook.ID {
		return nil
	}
	r.ID = hook.ID
	return w.saveRecord(r)
}

// List gives the hook, if there is one.
func (w Webhooks) List(ctx context.Context) ([]Webhook, error) {
	switch r, hooks, own, err := w.lookUp(ctx); {
	case err != nil:
		return nil, err
	case own >= 0:
		return []Webhook{newWebhook(hooks[own])}, nil
	case r.ID != "":
		return []Webhook{{r.ID, r.URL, "missing"}}, nil
	}
	return nil, nil
}

// Remove deletes the hook and its secret. Bitbucket's braces are optional.
func (w Webhooks) Remove(ctx context.Context, id string) error {
	unlock, err := w.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	r, hooks, own, err := w.lookUp(ctx)
	if own >= 0 {
		r.ID = hooks[own].ID
	}
	switch {
	case err != nil:
	case r.ID == "" || strings.Trim(id, "{}") != strings.Trim(r.ID, "{}"):
		err = fmt.Errorf("this machine has no webhook %q on %s; `gh monitor webhook list` shows its own, and the repository's settings the rest", id, w.Repository.Repo.Path())
	case own >= 0:
		err = w.Forge.RemoveHook(ctx, w.Repository.Repo, r.ID)
	}
	if err != nil {
		return err
	}
	return w.deleteRecord()
}
