package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"gh-monitor/cmd/render"
	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle/settings"
)

var configCommand = command{
	name:      "config",
	argsUsage: "{get | set | unset | list} [<name>] [<value>]",
	minArgs:   1,
	maxArgs:   3,
	short:     "Read and change settings",
	long: `Read and change settings. A change applies to the repository, unless --agent or
--global is given. An agent's own value wins over the repository's, and that wins
over the global one. Without either flag, get and list show the values that apply
to the agent.`,
	appendix: settingsHelp,
	examples: `$ gh monitor config set feedback true
$ gh monitor config set interval 30s --agent
$ gh monitor config get overlap
$ gh monitor config list`,
	define: func(a *app, flags *pflag.FlagSet) runFunc {
		var opts configOptions
		flags.BoolVar(&opts.agent, "agent", false, "Use the agent's own settings")
		flags.BoolVar(&opts.global, "global", false, "Use the settings for all repositories")
		export := newExporter[settingRow](a, flags)
		return func(ctx context.Context, args []string) error { return a.config(ctx, opts, export, args) }
	},
}

// settingsHelp lists every setting with its default and its meaning.
func settingsHelp() string {
	const margin = "      "
	style := render.Style{Width: helpWidth}
	help := "SETTINGS"
	for _, setting := range settings.Table {
		// Spaces after its commas let a long list wrap.
		defaultValue := cmp.Or(strings.ReplaceAll(setting.Default, ",", ", "), "none")
		help += "\n" + style.Wrap(fmt.Sprintf("  %s (default %s)", setting.Name, defaultValue), margin)
		help += "\n" + fill(setting.Help, margin, style)
	}
	return help
}

type configOptions struct{ agent, global bool }

// settingRow is a setting as config list and config get show it.
type settingRow struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Origin string `json:"origin"`
}

// configUsage has the words that each subcommand of config takes, itself included.
var configUsage = map[string][]string{
	"list":  {"list"},
	"get":   {"get", "NAME"},
	"unset": {"unset", "NAME"},
	"set":   {"set", "NAME", "VALUE"},
}

func (a *app) config(ctx context.Context, opts configOptions, export *exporter[settingRow], args []string) error {
	subcommand, err := parseSubcommand(args[0], "get", "set", "unset", "list")
	if err := errors.Join(err, export.validate()); err != nil {
		return err
	}
	if usage := configUsage[subcommand]; len(args) != len(usage) {
		return fmt.Errorf("wrong number of arguments; write `gh monitor config %s`", strings.Join(usage, " "))
	}

	switch subcommand {
	case "set":
		return a.setSetting(ctx, opts, args[1], args[2])
	case "unset":
		return a.unsetSetting(ctx, opts, args[1])
	}
	return a.showSettings(ctx, opts, optionalArg(args, 1), export)
}

var errTwoScopes = errors.New("a setting goes in one place; use either --agent or --global")

// scopeToRead returns the narrowest scope that the flags allow: the agent's, else the repository's, else the global one.
func (a *app) scopeToRead(ctx context.Context, opts configOptions) (settings.Scope, error) {
	switch {
	case opts.agent && opts.global:
		return settings.Scope{}, errTwoScopes
	case opts.global:
		return settings.Scope{}, nil
	}

	scope, err := a.agentScope(ctx, workspace.Look)
	if err == nil || opts.agent || a.selector.As != "" {
		return scope, err
	}

	place, err := a.space.Locate(ctx, a.selector)
	if errors.Is(err, workspace.ErrNoRepository) {
		return settings.Scope{}, nil
	}
	return place.Scope(), err
}

// scopeToWrite returns the scope that the flags name, which is the repository's by default.
func (a *app) scopeToWrite(ctx context.Context, opts configOptions) (settings.Scope, error) {
	switch {
	case opts.agent && opts.global:
		return settings.Scope{}, errTwoScopes
	case opts.global:
		return settings.Scope{}, nil
	case opts.agent:
		return a.agentScope(ctx, workspace.Keep)
	}

	place, err := a.space.Locate(ctx, a.selector)
	if errors.Is(err, workspace.ErrNoRepository) {
		return settings.Scope{}, fmt.Errorf("%w, or use --global", err)
	}
	if err != nil {
		return settings.Scope{}, err
	}
	place, err = a.space.Register(ctx, a.selector, place)
	return place.Scope(), err
}

// agentScope returns the scope of the selected agent. It succeeds even if the agent's settings have an
// error, so that config can correct it.
func (a *app) agentScope(ctx context.Context, need workspace.Need) (settings.Scope, error) {
	engine, err := a.selectAgent(ctx, need)
	if engine == nil {
		return settings.Scope{}, err
	}
	return engine.Agent.Scope(), nil
}

func (a *app) unsetSetting(ctx context.Context, opts configOptions, name string) error {
	setting, err := settings.Find(name)
	if err != nil {
		return err
	}
	scope, err := a.scopeToWrite(ctx, opts)
	if err != nil {
		return err
	}
	return a.space.Store.Unset(ctx, scope, setting)
}

// setSetting stores a value, and names each agent for which a narrower setting overrides it.
func (a *app) setSetting(ctx context.Context, opts configOptions, name, value string) error {
	change, err := settings.ParseChange(name, value)
	if err != nil {
		return err
	}
	scope, err := a.scopeToWrite(ctx, opts)
	if err != nil {
		return err
	}
	if err := a.space.Store.Set(ctx, scope, change); err != nil {
		return err
	}

	engines, failures := a.space.Engines()
	for _, engine := range engines {
		inScope := scope.Repo == "" || scope.Repo == engine.Agent.Repository.Dir && scope.Agent == ""
		effective := change.Setting.Get(engine.Profile.Settings)
		if inScope && effective != change.Value {
			origin := engine.Profile.Origin[change.Setting.Name]
			a.note("%s in %s keeps %s from its %s settings.", engine.Agent.ID, engine.Repo().Path(), effective, origin)
		}
	}
	for _, err := range failures {
		a.warn(err)
	}
	return nil
}

// showSettings prints one setting's value or, if name is empty, a table of all settings.
func (a *app) showSettings(ctx context.Context, opts configOptions, name string, export *exporter[settingRow]) error {
	shown := settings.Table
	if name != "" {
		setting, err := settings.Find(name)
		if err != nil {
			return err
		}
		shown = []settings.Setting{setting}
	}
	scope, err := a.scopeToRead(ctx, opts)
	if err != nil {
		return err
	}
	profile, err := a.space.Store.Load(scope)
	if err != nil {
		return err
	}

	var rows []settingRow
	var cells [][]string
	for _, setting := range shown {
		row := settingRow{
			Name:   setting.Name,
			Value:  setting.Get(profile.Settings),
			Origin: cmp.Or(profile.Origin[setting.Name], "default"),
		}
		rows = append(rows, row)
		cells = append(cells, []string{row.Name, row.Value, row.Origin})
	}

	switch {
	case export.enabled():
		return export.printList(rows)
	case name != "":
		return a.print(render.Clean(rows[0].Value) + "\n")
	}
	return a.printTable([]string{"NAME", "VALUE", "FROM"}, cells)
}
