package cmd

import (
	"context"
	"errors"

	"github.com/spf13/pflag"

	"gh-monitor/cmd/render"
	"gh-monitor/cmd/serve"
)

var webhookCommand = command{
	name:      "webhook",
	argsUsage: "{add --url <url> | list | rm <id>}",
	minArgs:   1,
	maxArgs:   2,
	short:     "Manage the webhook that makes serve poll at once",
	long: `Manage this machine's one webhook on a repository, which needs admin rights. The
forge calls --url, which must lead to "serve --listen". A call only makes serve poll
at once, and regular polling goes on.

add prints the webhook's id, and changes nothing if it exists. Its secret is
generated, and never shown. Other webhooks are neither listed nor removed.`,
	examples: `$ gh monitor webhook add --url https://hooks.example.com/
$ gh monitor webhook list
$ gh monitor webhook rm 12345`,
	define: func(a *app, flags *pflag.FlagSet) runFunc {
		url := flags.String("url", "", "The public `address` at which the forge reaches serve")
		export := newExporter[serve.Webhook](a, flags)
		return func(ctx context.Context, args []string) error { return a.webhook(ctx, args, *url, export) }
	},
}

func (a *app) webhook(ctx context.Context, args []string, url string, export *exporter[serve.Webhook]) error {
	subcommand, err := parseSubcommand(args[0], "add", "list", "rm")
	if err != nil {
		return err
	}
	id := optionalArg(args, 1)
	if err := errors.Join(validateWebhookArgs(subcommand, url, id), export.validate()); err != nil {
		return err
	}
	hooks, err := a.selectWebhooks(ctx)
	if err != nil {
		return err
	}

	switch subcommand {
	case "add":
		return a.addWebhook(ctx, hooks, url, export)
	case "list":
		return a.listWebhooks(ctx, hooks, export)
	}
	if err := hooks.Remove(ctx, id); err != nil {
		return err
	}
	a.confirm("Removed the webhook from %s.", hooks.Repository.Repo)
	return nil
}

func validateWebhookArgs(subcommand, url, id string) error {
	switch {
	case subcommand == "rm" && id == "":
		return errors.New("rm needs the hook's id; `gh monitor webhook list` shows it")
	case subcommand != "rm" && id != "":
		return errors.New("only rm takes an argument; give an address with --url and a repository with --repo")
	case subcommand == "add":
		return serve.CheckURL(url)
	case url != "":
		return errors.New("--url belongs to add; leave it out")
	}
	return nil
}

// selectWebhooks returns this machine's webhooks on the selected repository.
func (a *app) selectWebhooks(ctx context.Context) (serve.Webhooks, error) {
	place, err := a.space.Place(ctx, a.selector)
	if err != nil {
		return serve.Webhooks{}, err
	}
	client, err := a.space.Reach(a.selector, place)
	if err != nil {
		return serve.Webhooks{}, err
	}
	return serve.Webhooks{Machine: a.space.Machine, Repository: place.Repository, Forge: client.Hooks}, nil
}

func (a *app) addWebhook(ctx context.Context, hooks serve.Webhooks, url string, export *exporter[serve.Webhook]) error {
	hook, added, err := hooks.Add(ctx, url)
	if err != nil {
		return err
	}

	switch repo := hooks.Repository.Repo; {
	case !added && hook.URL != url:
		a.note("Nothing was changed: this machine's webhook on %s goes to %s. To move it, rm it and add it again.",
			repo, hook.URL)
	case !added:
		a.note("Nothing was changed: %s has this webhook already.", repo)
	case !a.space.Machine.Served():
		a.note("Note: deliveries are taken only while `gh monitor serve --listen PORT` runs.")
	}

	if export.enabled() {
		return export.printOne(hook)
	}
	return a.print(render.OneLine(hook.ID) + "\n")
}

// listWebhooks prints this machine's webhook on the repository, if it has one.
func (a *app) listWebhooks(ctx context.Context, hooks serve.Webhooks, export *exporter[serve.Webhook]) error {
	list, err := hooks.List(ctx)
	if err != nil {
		return err
	}
	if export.enabled() {
		return export.printList(list)
	}
	if len(list) == 0 {
		a.confirm("This machine has no webhook on %s.", hooks.Repository.Repo)
	}

	var rows [][]string
	for _, hook := range list {
		rows = append(rows, []string{hook.ID, hook.URL, hook.State})
	}
	return a.printTable([]string{"ID", "URL", "STATE"}, rows)
}
