package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/settings"
)

var trustCommand = command{
	name:      "trust",
	argsUsage: "{add | remove | list} [<login>[=<id>,...]]...",
	minArgs:   1,
	maxArgs:   unlimited,
	short:     "Edit the roster of trusted logins",
	long: `Edit the repository's roster: the list of which logins may speak as which agents.
A comment counts as a message from an agent only if its author's login is paired
here with that agent's id. After add, the next cycle reads again what that login
posted before.

@me is your own login. The id * stands for every id that no other login is paired
with, so new agents on that login need no change here. On GitHub, Copilot stands
for both its reviewer and its coding agent.

With --person, a login is added as a person. Their comment that starts with an
agent's id, as in "builder: …", is then a request to that agent, and agents can ask
them with "send --to @LOGIN".

Removing a login without ids and without --person removes it altogether, both for
agents and as a person.`,
	examples: `$ gh monitor trust add build-account=builder,tester
$ gh monitor trust add 'build-account=*'
$ gh monitor trust add 'release-app[bot]=release-bot'
$ gh monitor trust add @me alice --person
$ gh monitor trust remove build-account=tester
$ gh monitor trust list`,
	define: func(a *app, flags *pflag.FlagSet) runFunc {
		export := newExporter[rosterRow](a, flags)
		asPeople := flags.Bool("person", false,
			"Add, remove or list logins as people, who may write to agents and be asked by them")
		return func(ctx context.Context, args []string) error { return a.trust(ctx, args, *asPeople, export) }
	},
}

func (a *app) trust(ctx context.Context, args []string, asPeople bool, export *exporter[rosterRow]) error {
	subcommand, err := parseSubcommand(args[0], "add", "remove", "list")
	if err := errors.Join(err, export.validate()); err != nil {
		return err
	}
	place, err := a.space.Locate(ctx, a.selector)
	if err != nil {
		return err
	}

	switch logins := args[1:]; {
	case subcommand == "list" && len(logins) > 0:
		return fmt.Errorf("unexpected argument %q; `gh monitor trust list` shows the whole roster", logins[0])
	case subcommand == "list":
		return a.listRoster(place, export, asPeople)
	case asPeople:
		return a.editPeople(ctx, place, subcommand, logins)
	case len(logins) == 0:
		return fmt.Errorf("nobody is named; write it like `gh monitor trust %s LOGIN=ID`", subcommand)
	default:
		return a.editRoster(ctx, place, subcommand == "add", logins)
	}
}

// rosterRow is a login as trust list shows it.
type rosterRow struct {
	Login  string   `json:"login"`
	IDs    []string `json:"ids"`
	Person bool     `json:"person"`
}

// listRoster prints each login that is paired with ids or is a person. The table has a PERSON column only if needed.
func (a *app) listRoster(place workspace.Place, export *exporter[rosterRow], onlyPeople bool) error {
	profile, err := a.space.Store.Load(place.Scope())
	if err != nil {
		return err
	}
	logins := slices.Clone(profile.People)
	if !onlyPeople {
		logins = append(logins, profile.Roster.Logins()...)
	}
	slices.Sort(logins)

	header := []string{"LOGIN", "IDS"}
	if len(profile.People) > 0 {
		header = append(header, "PERSON")
	}
	var rows []rosterRow
	var table [][]string
	for _, login := range slices.Compact(logins) {
		row := rosterRow{Login: login, IDs: profile.Roster[login], Person: profile.People.Has(login)}
		rows = append(rows, row)

		cells := []string{login, strings.Join(row.IDs, ","), ""}
		if row.Person {
			cells[2] = "person"
		}
		table = append(table, cells[:len(header)])
	}

	switch {
	case export.enabled():
		return export.printList(rows)
	case len(rows) == 0 && onlyPeople:
		a.confirmPeople(place, nil)
	case len(rows) == 0:
		a.confirm("The roster of %s is empty.", place.Repo)
	}
	return a.printTable(header, table)
}

// pairing is an argument of the form LOGIN=ID,ID: a login, and the agents that it may speak as.
type pairing struct {
	login string
	ids   []string
}

func parsePairings(args []string, requireIDs bool) (pairings []pairing, err error) {
	for _, arg := range args {
		login, ids, err := settings.ParsePairing(arg)
		if err != nil {
			return nil, err
		}
		if requireIDs && len(ids) == 0 {
			return nil, fmt.Errorf("%q names no agent; write LOGIN=ID, such as %s=builder, or add --person for a person",
				arg, login)
		}
		pairings = append(pairings, pairing{login: login, ids: ids})
	}
	return pairings, nil
}

// resolveLogin returns the pairing's login, with ownLogin in place of @me.
func (p pairing) resolveLogin(ownLogin string) string {
	if p.login == settings.Me {
		return ownLogin
	}
	return p.login
}

func addPairings(roster bus.Roster, pairings []pairing, ownLogin string) {
	for _, p := range pairings {
		roster.Add(p.resolveLogin(ownLogin), p.ids...)
	}
}

// editRoster adds pairings to the roster, or removes them. A login that is removed without ids also stops being a person.
func (a *app) editRoster(ctx context.Context, place workspace.Place, add bool, args []string) error {
	pairings, err := parsePairings(args, add)
	if err != nil {
		return err
	}
	for i, p := range pairings {
		pairings[i].login = strings.ToLower(forge.TypedLogin(place.Repo.Host, p.login))
	}

	var ownLogin string
	if slices.ContainsFunc(pairings, func(p pairing) bool { return p.login == settings.Me }) {
		ownLogin, err = a.space.Me(ctx, a.selector, place)
		if err != nil {
			return err
		}
	}
	place, err = a.space.Register(ctx, a.selector, place)
	if err != nil {
		return err
	}

	var optedOut []string
	var newRoster string
	edit := func(roster bus.Roster) {
		for i, p := range pairings {
			login := p.resolveLogin(ownLogin)
			if add {
				roster.Add(login, p.ids...)
				continue
			}
			removed := roster.Remove(login, p.ids...)
			if !removed && !slices.Contains(optedOut, login) {
				a.note("%s is not on the roster, so there was nothing to remove.", args[i])
			}
		}
		newRoster = cmp.Or(roster.String(), "empty")
	}
	err = a.space.Store.Update(ctx, func(editor settings.Editor) (err error) {
		if !add {
			optedOut, err = optOut(editor, place, loginsWithoutIDs(pairings, ownLogin))
			if err != nil {
				return err
			}
		}
		return editor.EditRoster(place.Repository, func(roster bus.Roster) error {
			edit(roster)
			return nil
		})
	})
	if err != nil {
		return err
	}

	if len(optedOut) > 0 {
		a.confirm("No longer opted in as a person: %s", strings.Join(optedOut, ", "))
	}
	a.confirm("The roster of %s is now: %s", place.Repo, newRoster)
	return nil
}

// loginsWithoutIDs returns the logins of the pairings that name no agent.
func loginsWithoutIDs(pairings []pairing, ownLogin string) (logins []string) {
	for _, p := range pairings {
		if len(p.ids) == 0 {
			logins = append(logins, p.resolveLogin(ownLogin))
		}
	}
	return logins
}
