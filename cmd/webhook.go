package cmd

import (
	"context"
	"errors"

	"github.com/spf13/pflag"

	"gh-monitor/cmd/render"
	"gh-monitor/cmd/serve"
)

var webhookCommand = command{
	name: "webhook", operands: "{add --url <url> | list | rm <id>}", least: 1, most: 2,
	short: "Manage the webhook that makes serve read at once",
	long: `Manage this machine's one webhook on a repository, which needs admin rights.
Its deliveries go to --url, which must lead to serve --listen. A delivery only
makes a read due; polling goes on.

add prints the hook's id, and changes nothing if the hook exists. The secret is
generated, and never shown. Other hooks are neither listed nor removed.`,
	examples: `$ gh monitor webhook add --url https://hooks.example.com/
$ gh monitor webhook list
$ gh monitor webhook rm 12345`,
	define: func(a *app, flags *pflag.FlagSet) runner {
		address := flags.String("url", "", "The public `address` at which the forge reaches serve")
		x := newExporter[serve.Webhook](a, flags)
		return func(ctx context.Context, args []string) error {
			verb, err := subcommand(args[0], "add", "list", "rm")
			if err == nil {
				err = errors.Join(checkWebhookArgs(verb, *address, operand(args, 1)), x.check())
			}
			if err != nil {
				return err
			}
			hooks, err := a.webhooks(ctx)
			switch {
			case err != nil:
				return err
			case verb == "add":
				return a.addWebhook(ctx, hooks, *address, x)
			case verb == "list":
				return a.listWebhooks(ctx, hooks, x)
			}
			if err = hooks.Remove(ctx, args[1]); err == nil {
				a.confirm("Removed the webhook from %s.", hooks.Repository.Repo)
			}
			return err
		}
	},
}

func checkWebhookArgs(verb, address, id string) error {
	switch {
	case verb == "rm" && id == "":
		return errors.New("rm needs the hook's id; `gh monitor webhook list` shows it")
	case verb != "rm" && id != "":
		return errors.New("only rm takes an argument; give an address with --url and a repository with --repo")
	case verb == "add":
		return serve.CheckURL(address)
	case address != "":
		return errors.New("--url belongs to add; leave it out")
	}
	return nil
}

func (a *app) webhooks(ctx context.Context) (hooks serve.Webhooks, err error) {
	place, err := a.space.Place(ctx, a.selector)
	if err != nil {
		return hooks, err
	}
	client, err := a.space.Reach(a.selector, place)
	if err != nil {
		return hooks, err
	}
	return serve.Webhooks{Machine: a.space.Machine, Repository: place.Repository, Forge: client.Hooks}, nil
}

func (a *app) addWebhook(ctx context.Context, hooks serve.Webhooks, address string, x *exporter[serve.Webhook]) error {
	hook, added, err := hooks.Add(ctx, address)
	switch {
	case err != nil:
		return err
	case !added && hook.URL != address:
		a.note("Nothing was changed: this machine's webhook on %s goes to %s. To move it, rm it and add it again.", hooks.Repository.Repo, hook.URL)
	case !added:
		a.note("Nothing was changed: %s has this webhook already.", hooks.Repository.Repo)
	case !a.space.Machine.Served():
		a.note("Note: deliveries are taken only while `gh monitor serve --listen PORT` runs.")
	}
	if x.wanted() {
		return x.one(hook)
	}
	return a.print("%s\n", render.OneLine(hook.ID))
}

func (a *app) listWebhooks(ctx context.Context, hooks serve.Webhooks, x *exporter[serve.Webhook]) error {
	list, err := hooks.List(ctx)
	switch {
	case err != nil:
		return err
	case x.wanted():
		return x.list(list)
	case len(list) == 0:
		a.confirm("This machine has no webhook on %s.", hooks.Repository.Repo)
	}
	var rows [][]string
	for _, hook := range list {
		rows = append(rows, []string{hook.ID, hook.URL, hook.State})
	}
	return a.table([]string{"ID", "URL", "STATE"}, rows)
}
