package cmd

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"gh-monitor/cmd/render"
	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle"
	"gh-monitor/cycle/agentmsg"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/ref"
	"gh-monitor/cycle/settings"
)

var initCommand = command{
	name:  "init",
	short: "Set up an agent",
	long: `Set up an agent: its id, whom it trusts, what it reads, how often it polls and
when it stops. init checks the login and writes cycle.sh, a script that runs one
cycle as this agent. It reads no comments.

The agent's login and id join the repository's roster, so agents on one machine
trust each other at once. Commands in this checkout then act as this agent.

Running init again changes only what you give it, and brings back a stopped agent.`,
	examples: `$ gh monitor init --as builder
$ gh monitor init --as reviewer --trust build-account=builder --items prs
$ gh monitor init --as tester --parent builder --until done:builder`,
	define: func(a *app, flags *pflag.FlagSet) runFunc {
		var opts initOptions
		flags.StringArrayVar(&opts.trust, "trust", nil, "Trust a login to speak as these agents, as `LOGIN=ID[,ID]`")
		flags.StringVar(&opts.parent, "parent", "", "The `id` of the agent that started this one")
		labels := flags.StringArray("label", nil, "Read only issues and pull requests that have this `label`")
		flags.String("items", "", "Read messages on these `items`: prs, issues or both (default both)")
		flags.String("interval", "", "The `duration` between polls while waiting (default 60s)")
		flags.String("since", "", "Look back this `duration` in the first cycle (default 7d)")
		flags.String("until", "", "Stop on this `condition`: done:ID, when that agent says done, "+
			"or closed, when everything that it reads is closed")

		return func(ctx context.Context, _ []string) (err error) {
			opts.changes, err = settingsFromFlags(flags, *labels)
			if err != nil {
				return err
			}
			return a.init(ctx, opts)
		}
	},
}

type initOptions struct {
	trust   []string
	parent  string
	changes []settings.Change
}

// settingsFromFlags returns a change for each flag of init that was given and stands for a setting.
func settingsFromFlags(flags *pflag.FlagSet, labels []string) (changes []settings.Change, err error) {
	for _, name := range []string{"items", "label", "interval", "since", "until"} {
		if !flags.Changed(name) {
			continue
		}

		setting, value := name, flags.Lookup(name).Value.String()
		if name == "label" {
			setting, value = "labels", strings.Join(labels, ",")
		}
		change, err := settings.ParseChange(setting, value)
		if err != nil {
			return nil, err
		}
		changes = append(changes, change)
	}
	return changes, nil
}

func (a *app) init(ctx context.Context, opts initOptions) error {
	pairings, err := parsePairings(opts.trust, true)
	if err != nil {
		return err
	}
	place, _ := a.space.Place(ctx, a.selector) // selectAgent reports the same error
	engine, err := a.selectAgent(ctx, workspace.Create)
	if err != nil {
		return err
	}

	request := workspace.SetupRequest{
		Agent:        engine.Agent,
		ReplaceLogin: a.selector.Login != "",
		Checkout:     workspace.Checkout(a.selector.Dir),
		Settings:     opts.changes,
		Trust:        bus.Roster{},
	}
	if opts.parent != "" {
		request.Parent, err = a.parseParent(engine.Agent, opts.parent)
		if err != nil {
			return err
		}
	}

	client, err := a.space.Client(engine)
	if err != nil {
		return err
	}
	login, err := client.Account.Login(ctx)
	if err != nil {
		return err
	}
	if forgeCarriesMessages := client.Bus != nil; forgeCarriesMessages {
		pairings = append(pairings, pairing{login: settings.Me, ids: []string{engine.Agent.ID}})
	}
	addPairings(request.Trust, pairings, login)

	engine, script, err := a.createAgent(ctx, engine, request)
	if err != nil {
		return err
	}
	if place.Upstream != "" {
		a.note("Chose the remote origin, %s. To use upstream instead, run init again with --repo %s.",
			engine.Repo(), place.Upstream)
	}
	return a.print(describeAgent(engine, login, script, a.style()))
}

// createAgent saves an agent's settings, activates it and makes it the agent of the checkout. It returns
// an engine with the new settings, and the path of the agent's cycle script.
func (a *app) createAgent(
	ctx context.Context, selected *cycle.Engine, request workspace.SetupRequest,
) (engine *cycle.Engine, script string, err error) {
	result, err := a.space.SetUp(ctx, request)
	if err != nil {
		return nil, "", err
	}
	for _, repo := range result.Unbound {
		a.note("Here, %s now means the agent in %s. The one in %s keeps its inbox, and needs --repo.",
			selected.Agent.ID, selected.Repo(), repo)
	}

	engine, err = a.space.Engine(result.Agent)
	if err != nil {
		return nil, "", err
	}
	if err := engine.Activate(ctx); err != nil {
		return nil, "", err
	}
	return engine, result.Script, a.space.TakeOverCheckout(ctx, engine, request.Checkout)
}

// parseParent reads the value of --parent, which must name another agent of the same repository.
func (a *app) parseParent(agent settings.Agent, text string) (string, error) {
	parent, err := agentmsg.ParseID(text)
	if err != nil {
		return "", err
	}
	if parent == agent.ID {
		return "", fmt.Errorf("%s cannot be its own parent; name the agent that started it", parent)
	}

	var known []string
	for _, other := range a.space.Registry().Of(agent.Repository) {
		known = append(known, other.ID)
	}
	if !slices.Contains(known, parent) {
		return "", fmt.Errorf("the parent %s is not set up for %s on this machine%s; run `gh monitor init --as %s` first",
			parent, agent.Repository.Repo.Path(), ref.Suggest(parent, known), parent)
	}
	return parent, nil
}

// describeAgent returns the summary that init prints.
func describeAgent(engine *cycle.Engine, login, script string, style render.Style) string {
	profile := engine.Profile
	valueOf := func(name string) string {
		setting, _ := settings.Find(name)
		return setting.Get(profile.Settings)
	}

	identity := engine.Agent.ID + ", posting as " + cmp.Or(login, "this token")
	if engine.Agent.Parent != "" {
		identity += ", child of " + engine.Agent.Parent
	}
	scope := itemsInWords[profile.Items]
	if len(profile.Labels) > 0 {
		scope += " labelled " + strings.Join(profile.Labels, " and ")
	}
	polling := "every " + valueOf("interval") + ", looking back " + valueOf("since") + " at first"

	return formatFields(style,
		field{label: "Identity", value: identity},
		field{label: "Repository", value: engine.Repo().String()},
		field{label: byOutput(style, "Roster", "Trusts"), value: cmp.Or(profile.Roster.String(), byOutput(style, "empty", ""))},
		field{label: "People", value: strings.Join(profile.People, ", ")},
		field{label: byOutput(style, "Scope", "Reads"), value: scope},
		field{label: byOutput(style, "Cadence", "Polls"), value: polling},
		field{label: byOutput(style, "Stop", "Stops"), value: describeStopCondition(profile.Until, style)},
		field{label: "Script", value: script},
	)
}

// itemsInWords describes each value of the items setting.
var itemsInWords = map[string]string{
	"both":   "open pull requests and issues",
	"prs":    "open pull requests",
	"issues": "open issues",
}

// describeStopCondition describes a value of the until setting.
func describeStopCondition(until string, style render.Style) string {
	if until == "" {
		return workspace.Spell(byOutput(style, "gh monitor stop", "when you run `gh monitor stop`"))
	}
	if agent, isDone := strings.CutPrefix(until, settings.UntilDone); isDone {
		return byOutput(style, until+" ("+agent+" says done)", "when "+agent+" says done")
	}
	return byOutput(style, until+" (every watched item is closed)", "when everything that it reads is closed")
}
