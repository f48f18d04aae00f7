package cmd

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gh-monitor/cmd/workspace"
	"gh-monitor/cycle"
	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/settings"
)

// editPeople opts logins in or out as people. It saves nothing unless all of them are valid.
func (a *app) editPeople(ctx context.Context, place workspace.Place, subcommand string, args []string) error {
	logins, err := a.parsePeople(ctx, place, args)
	if err != nil {
		return err
	}
	if len(logins) == 0 {
		return fmt.Errorf("nobody is named; write it like `gh monitor trust %s LOGIN --person`", subcommand)
	}
	if subcommand == "add" {
		if err := a.verifyPeople(ctx, place, logins); err != nil {
			return err
		}
	}
	place, err = a.space.Register(ctx, a.selector, place)
	if err != nil {
		return err
	}

	var before, after bus.People
	change := func(people bus.People) bus.People {
		before = people
		for _, login := range logins {
			switch {
			case subcommand == "add":
				people = people.With(login)
			case people.Has(login):
				people = people.Without(login)
			default:
				a.note("%s is not opted in as a person, so there was nothing to remove.", login)
			}
		}
		after = people
		return people
	}
	err = a.space.Store.Update(ctx, func(editor settings.Editor) error {
		return editor.EditPeople(place.Repository, change)
	})
	if err != nil {
		return err
	}

	added := slices.DeleteFunc(slices.Clone(after), before.Has)
	a.recordOptIns(ctx, place, added)
	a.confirmPeople(place, after)
	return nil
}

// recordOptIns stores when logins were opted in, so that their earlier comments do not become requests. They
// stay opted in if that fails.
func (a *app) recordOptIns(ctx context.Context, place workspace.Place, logins []string) {
	if len(logins) == 0 {
		return
	}
	client, err := a.space.Reach(a.selector, place)
	if err == nil {
		err = a.space.Machine.RecordOptIns(ctx, client, place.Repository, logins)
	}
	if err != nil {
		a.note("The time of the opt-in was not recorded, "+
			"so earlier comments that an agent has yet to read may become requests: %v", err)
	}
}

// parsePeople returns the logins that the arguments name, each once, with the user's own in place of @me.
func (a *app) parsePeople(ctx context.Context, place workspace.Place, args []string) (logins bus.People, err error) {
	for _, name := range settings.SplitList(strings.Join(args, ",")) {
		login, err := settings.ParsePerson(name)
		if login == settings.Me {
			login, err = a.ownLoginAsPerson(ctx, place)
		}
		if err != nil {
			return nil, err
		}
		logins = logins.With(login)
	}
	return logins, nil
}

// ownLoginAsPerson returns the user's own login. It fails if the token belongs to an App.
func (a *app) ownLoginAsPerson(ctx context.Context, place workspace.Place) (string, error) {
	login, err := a.space.Me(ctx, a.selector, place)
	if err != nil {
		return "", err
	}
	return settings.ParsePerson(login)
}

// verifyPeople asks the forge whether each login belongs to a person. A mistyped login would otherwise give
// trust to whoever registers it later.
func (a *app) verifyPeople(ctx context.Context, place workspace.Place, logins []string) error {
	client, err := a.space.Reach(a.selector, place)
	if err != nil {
		return err
	}
	for _, login := range logins {
		// The name may be Copilot's, which is no person.
		if _, err := settings.ParsePerson(forge.TypedLogin(place.Repo.Host, login)); err != nil {
			return err
		}
		if err := cycle.CheckPerson(ctx, client, place.Repo.Host, login); err != nil {
			return fmt.Errorf("nobody was opted in: %w", err)
		}
	}
	return nil
}

// optOut takes logins off the list of people, and returns those that were on it.
func optOut(editor settings.Editor, place workspace.Place, logins []string) (removed []string, err error) {
	if len(logins) == 0 {
		return nil, nil
	}
	err = editor.EditPeople(place.Repository, func(people bus.People) bus.People {
		removed = slices.DeleteFunc(slices.Clone(logins), func(login string) bool { return !people.Has(login) })
		for _, login := range removed {
			people = people.Without(login)
		}
		return people
	})
	return removed, err
}

func (a *app) confirmPeople(place workspace.Place, people bus.People) {
	if len(people) == 0 {
		a.confirm("Nobody is opted in as a person in %s.", place.Repo)
		return
	}
	a.confirm("The people of %s are now: %s", place.Repo, strings.Join(people, ", "))
}
