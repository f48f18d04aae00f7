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

// Webhook describes this machine's hook on a repository, without its secret.
type Webhook struct {
	ID  string `json:"id"`
	URL string `json:"url"`
	// State is active, inactive, or missing if it was deleted on the forge.
	State string `json:"state"`
}

func newWebhook(hook forge.Hook) Webhook {
	state := "inactive"
	if hook.Active {
		state = "active"
	}
	return Webhook{ID: hook.ID, URL: hook.URL, State: state}
}

// CheckURL returns an error for an address that no forge could deliver to, or that holds a login.
func CheckURL(address string) error {
	u, err := url.Parse(address)
	isWebAddress := err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
	if !isWebAddress {
		return errors.New("--url needs the address at which the forge reaches `serve --listen`; " +
			"write it like https://hooks.example.com/")
	}
	if u.User != nil {
		return errors.New("the address holds a login, which the repository's admins could read; " +
			"leave it out, since deliveries are signed")
	}
	return nil
}

// hookLookup is the stored record of a repository's webhook, beside what the forge has.
type hookLookup struct {
	record webhookRecord
	all    []forge.Hook
	// own is the hook that the record describes, or nil if the forge has none.
	own *forge.Hook
}

// lookUp reads the stored record, and the repository's hooks from the forge.
func (w Webhooks) lookUp(ctx context.Context) (hookLookup, error) {
	record, err := readRecord(w.recordPath())
	if err != nil {
		return hookLookup{}, err
	}
	all, err := w.Forge.Hooks(ctx, w.Repository.Repo)
	if err != nil {
		return hookLookup{}, err
	}

	found := hookLookup{record: record, all: all}
	if i := slices.IndexFunc(all, record.matches); i >= 0 {
		found.own = &all[i]
	}
	return found, nil
}

func (w Webhooks) lock(ctx context.Context) (unlock func(), err error) {
	return disk.Lock(ctx, filepath.Join(w.Machine.StateDir, ".webhooks.lock"))
}

// Add creates the hook, unless this machine has one on the repository already.
func (w Webhooks) Add(ctx context.Context, address string) (hook Webhook, added bool, err error) {
	unlock, err := w.lock(ctx)
	if err != nil {
		return Webhook{}, false, err
	}
	defer unlock()

	found, err := w.lookUp(ctx)
	switch {
	case err != nil:
		return Webhook{}, false, err
	case found.own != nil:
		return newWebhook(*found.own), false, w.saveID(found.record, *found.own)
	case slices.ContainsFunc(found.all, func(h forge.Hook) bool { return h.URL == address }):
		return Webhook{}, false, fmt.Errorf("%s has a webhook for that address whose secret this machine does not "+
			"hold; delete it in the repository's settings, or use another --url", w.Repository.Repo.Path())
	}

	// The secret is saved first: the forge may deliver before it replies, or never reply.
	record := webhookRecord{Repo: w.Repository.Repo, URL: address, Secret: rand.Text() + rand.Text()}
	if err := w.saveRecord(record); err != nil {
		return Webhook{}, false, err
	}

	created, err := w.Forge.AddHook(ctx, record.Repo, address, record.Secret)
	if err != nil {
		created, err = w.recoverFromFailedAdd(ctx, record, err)
	}
	if err != nil {
		return Webhook{}, false, err
	}
	return newWebhook(created), true, w.saveID(record, created)
}

// recoverFromFailedAdd returns the hook if the forge created it and only its reply was lost. Otherwise it
// returns the failure, and deletes the stored secret unless the hook may exist.
func (w Webhooks) recoverFromFailedAdd(ctx context.Context, record webhookRecord, failure error) (forge.Hook, error) {
	mayExist := forge.Is(failure, forge.Unavailable) || ctx.Err() != nil
	// A forge may quote the request in its refusal.
	if strings.Contains(failure.Error(), record.Secret) {
		failure = errors.New(strings.ReplaceAll(failure.Error(), record.Secret, "[secret]"))
	}

	if mayExist {
		found, err := w.lookUp(ctx)
		if err != nil {
			return forge.Hook{}, fmt.Errorf(
				"%w; the webhook may have been created, so run the command again to find out", failure)
		}
		if found.own != nil {
			return *found.own, nil
		}
	}
	return forge.Hook{}, errors.Join(failure, w.deleteRecord())
}

// saveID stores the id that the forge has given the hook.
func (w Webhooks) saveID(r webhookRecord, hook forge.Hook) error {
	if r.ID == hook.ID {
		return nil
	}
	r.ID = hook.ID
	return w.saveRecord(r)
}

// List returns this machine's hook on the repository, if there is one.
func (w Webhooks) List(ctx context.Context) ([]Webhook, error) {
	found, err := w.lookUp(ctx)
	switch {
	case err != nil:
		return nil, err
	case found.own != nil:
		return []Webhook{newWebhook(*found.own)}, nil
	case found.record.ID != "":
		return []Webhook{{ID: found.record.ID, URL: found.record.URL, State: "missing"}}, nil
	}
	return nil, nil
}

// Remove deletes the hook and its secret. The braces around a Bitbucket id are optional.
func (w Webhooks) Remove(ctx context.Context, id string) error {
	unlock, err := w.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()

	found, err := w.lookUp(ctx)
	if err != nil {
		return err
	}
	ownID := found.record.ID
	if found.own != nil {
		ownID = found.own.ID
	}
	if ownID == "" || strings.Trim(id, "{}") != strings.Trim(ownID, "{}") {
		return fmt.Errorf("this machine has no webhook %q on %s; "+
			"`gh monitor webhook list` shows its own, and the repository's settings the rest",
			id, w.Repository.Repo.Path())
	}

	if found.own != nil {
		if err := w.Forge.RemoveHook(ctx, w.Repository.Repo, ownID); err != nil {
			return err
		}
	}
	return w.deleteRecord()
}
